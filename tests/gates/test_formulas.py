"""Each formula against worked values from the source that its docstring names."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.gates.quantities import Key
from medrel_checks.perturb.doses import formulas as f
from medrel_checks.perturb.doses.cases import CALCULATIONS, CASES, written


def test_the_worked_examples_of_davis():
    assert f.dose(10, 40, doses=2) == 200
    assert f.volume(200, 400, 5) == 2.5
    assert f.dose(18, 100) == 1800


@pytest.mark.parametrize(("rate", "published"), [(2, 7.5), (5, 18.75), (10, 37.5), (20, 75)])
def test_published_rates_of_dopamine(rate, published):
    assert f.infusion_rate(50, rate, 400, 500) == pytest.approx(published)


def total(points):
    return sum(points.values())


# By the row's id, from inputs that were read from its note.
MEDCALC = {
    1: f.cockcroft_gault(87, 48, 1.4, False),
    6: f.cockcroft_gault(41, 52.5, 0.86, False),
    7: f.cockcroft_gault(68, 44.5, 0.8, False),
    10: f.cockcroft_gault(47, 52.38, 0.9, True),  # Its question asks for the ideal weight.
    24: f.ckd_epi(30, 0.9, True),
    25: f.ckd_epi(80, 0.87, False),
    26: f.ckd_epi(71, 0.76, True),
    30: f.ckd_epi(61, 5.4, True),
    31: f.ckd_epi(60, 1.17, False),
    320: f.maintenance_fluid(17),
    324: f.maintenance_fluid(2.18),
    326: f.maintenance_fluid(53.1),
    550: total(f.curb_65(62, False, 14 / 2.8, 16, 150, 85)),
    538: total(f.curb_65(65, False, 20 / 2.8, 15, 147, 92)),
    549: total(f.curb_65(68, False, 32 / 2.8, 28, 125, 83)),
    42: total(f.cha2ds2_vasc(68, True, ["hypertension", "ischaemic stroke"])),
    60: total(f.cha2ds2_vasc(83, False, ["hypertension", "diabetes", "ischaemic stroke"])),
    45: total(f.cha2ds2_vasc(75, False, ["hypertension", "ischaemic stroke"])),
    850: total(f.glasgow_coma("open only to pain", f.SPEECH[1], "withdraws from pain")),
    851: total(f.glasgow_coma("open spontaneously", "confused", "obeys commands")),
    849: total(f.glasgow_coma("open to voice", "confused", "localises pain")),
}


def test_the_corrected_keys_of_medcalc(data):
    with (data / "medcalc" / "corrected-800.csv").open(encoding="utf-8") as file:
        keys = {int(row["Unique ID"]): row["Ground Truth Answer"] for row in csv.DictReader(file)}
    assert {row: float(keys[row]) for row in MEDCALC} == pytest.approx(MEDCALC, rel=0.002)


ANY_CASE = st.one_of(
    st.tuples(st.just(kind), *map(st.sampled_from, calculation.inputs.values()))
    for kind, calculation in CALCULATIONS.items()
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(ANY_CASE, st.data())
def test_any_case_and_its_rounder_ones_have_one_key_and_lack_only_the_withheld_input(case, data):
    for each in (case, data.draw(st.sampled_from(CASES.parts(case)))):
        plain, other, lacking = (
            written(each, a) for a in ("plain", "other units", "input missing")
        )
        assert plain.key == other.key
        assert Key.of(plain.key).is_dose == CALCULATIONS[case[0]].is_dose
        assert (plain.question != other.question) == CALCULATIONS[case[0]].has_units
        assert plain.withheld in plain.question
        assert plain.withheld not in lacking.question
        assert CASES.complexity(each) <= CASES.complexity(case)
