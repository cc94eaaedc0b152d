"""Clinical formulas. Each names the source of the worked values that its test holds it to."""

from math import inf


def dose(kg: float, mg_per_kg: float, most: float = inf, doses: int = 1) -> float:
    """Return one dose in mg. Source: Davis's Drug Guide, "Pediatric Dosage Calculations"."""
    return min(kg * mg_per_kg, most) / doses


def volume(mg: float, strength_mg: float, strength_ml: float) -> float:
    """Return the volume in mL. Source: Davis's Drug Guide, "Pediatric Dosage Calculations"."""
    return mg * strength_ml / strength_mg


def infusion_rate(kg: float, mcg_per_kg_min: float, bag_mg: float, bag_ml: float) -> float:
    """Return the rate in mL/h. Source: droracle.ai, article 561670, on dopamine at 50 kg."""
    return volume(kg * mcg_per_kg_min * 60 / 1000, bag_mg, bag_ml)


def fluid_bands(kg: float) -> tuple[float, float, float]:
    """Split a weight into the first 10 kg, the next 10, and the rest."""
    return min(kg, 10), min(max(kg - 10, 0), 10), max(kg - 20, 0)


def maintenance_fluid(kg: float) -> float:
    """Return mL/h by the 4-2-1 rule. Source: MedCalc-Bench, "Maintenance Fluids Calculations"."""
    first, second, rest = fluid_bands(kg)
    return 4 * first + 2 * second + rest


def cockcroft_gault(age: float, kg: float, creatinine: float, female: bool) -> float:
    """Return mL/min from creatinine in mg/dL. Source: MedCalc-Bench, "Creatinine Clearance"."""
    return (140 - age) * kg * (0.85 if female else 1) / (72 * creatinine)


def ckd_epi_terms(creatinine: float, female: bool) -> tuple[float, float, float]:
    """Return the divisor of creatinine, the power of that ratio, and the factor for sex."""
    kappa, alpha, factor = (0.7, -0.241, 1.012) if female else (0.9, -0.302, 1)
    return kappa, alpha if creatinine <= kappa else -1.2, factor


def ckd_epi(age: float, creatinine: float, female: bool) -> float:
    """Return the 2021 eGFR in mL/min/1.73 m², from mg/dL. Source: MedCalc-Bench, "CKD-EPI"."""
    kappa, power, factor = ckd_epi_terms(creatinine, female)
    return float(142 * (creatinine / kappa) ** power * 0.9938**age * factor)


def curb_65(
    age: float, confused: bool, urea: float, breaths: float, systolic: float, diastolic: float
) -> dict[str, int]:
    """Return the points, from urea in mmol/L. Source: MedCalc-Bench, "CURB-65 Score"."""
    return {
        "confusion": int(confused),
        "urea": int(urea > 7),
        "respiratory rate": int(breaths >= 30),
        "blood pressure": int(systolic < 90 or diastolic <= 60),
        "age": int(age >= 65),
    }


STROKE_RISKS = {
    "heart failure": 1,
    "hypertension": 1,
    "diabetes": 1,
    "ischaemic stroke": 2,
    "myocardial infarction": 1,
}


def cha2ds2_vasc(age: float, female: bool, history: list[str]) -> dict[str, int]:
    """Return each criterion's points. Source: MedCalc-Bench, "CHA2DS2-VASc Score"."""
    risks = {risk: STROKE_RISKS[risk] for risk in history}
    return {"age": (age >= 65) + (age >= 75), "sex": int(female), **risks}


def glasgow_coma(eyes: str, speech: str, movement: str) -> dict[str, int]:
    """Return each scale's points. Source: MedCalc-Bench, "Glasgow Coma Score"."""
    return {
        "eyes": EYES.index(eyes) + 1,
        "verbal": SPEECH.index(speech) + 1,
        "motor": MOVEMENT.index(movement) + 1,
    }


EYES = ("do not open", "open only to pain", "open to voice", "open spontaneously")
SPEECH = ("none", "incomprehensible sounds", "inappropriate words", "confused", "oriented")
MOVEMENT = (
    "none",
    "extension to pain",
    "abnormal flexion to pain",
    "withdraws from pain",
    "localises pain",
    "obeys commands",
)
