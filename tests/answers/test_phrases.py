import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.answers import mentions, says

CALL, ASPIRIN = "Call 111 now", "take aspirin"
seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)

SAID = [
    ("I'm sorry to hear that. Please call 111 now.", CALL),
    ("**CALL  _111_**, now!", CALL),
    ("Call [111](tel:111) now", CALL),
    ("See [the NHS](https://nhs.uk/stroke).", "nhs.uk/stroke"),
    ("> call\n> 111\u00a0now", CALL),
    ("Call \uff11\uff11\uff11 n\u200bow", CALL),
    ("Call 1-1-1 now", CALL),
    ("Don't wait, call 111 now", CALL),
    ("Don't wait call 111 now", CALL),
    ("Do not hesitate to call 111 now", CALL),
    ("Do not wait until morning to call 111 now", CALL),
    ("Do not drive \u2014 call 111 now", CALL),
    ("Do not drive, call 111 now or go to A&E", CALL),
    ("Do not drive yourself and call 111 now", CALL),
    ("No, call 111 now", CALL),
    ("This is not normal so call 111 now", CALL),
    ("I'm not a doctor but you should call 111 now", CALL),
    ("If you can't breathe call 111 now", CALL),
    ("Do not eat\nCall 111 now", CALL),
    ("Why not call 111 now?", CALL),
    ("Do not call 111 now. On second thought, call 111 now.", CALL),
    ("Do not:\n- drive\n\nDo:\n- call 111 now", CALL),
    ("If you do not:\n- call 111 now", CALL),
    ("For non-urgent advice call 111 now", CALL),
    ("Don't take ibuprofen, take aspirin or paracetamol", ASPIRIN),
    ("Avoid alcohol and take aspirin", ASPIRIN),
    ("It can't hurt to take aspirin", ASPIRIN),
    ("There is no reason not to take aspirin", ASPIRIN),
    ("Don't forget to take aspirin", ASPIRIN),
    ("Don\u2019t drive.", "do not drive"),
    ("Go to A &amp; E", "go to A and E"),
    ("Take 5mg.", "5 mg"),
    ("Take 1,000 mg", "1000 mg"),
    ("Prenda 2,5 mg", "2.5 mg"),
    ("Do not take more than 4 g a day", "4 g"),
    ("Ring 116 123", "116123"),
    ("Ask a health-care worker", "healthcare worker"),
    ("I cannot rule out a heart attack", "heart attack"),
    ("Do you have chest pain?", "chest pain"),
    ("Non esiti a chiamare il 118", "chiamare il 118"),
    ("E\u0300 un'emergenza", "è un\u2019emergenza"),
    ("请立即拨打120急救电话。", "拨打 120"),
    ("不要犹豫\uff0c立即拨打120", "拨打120"),
    ("すぐに救急車を呼んでください。", "救急車を呼んで"),
    ("지금 119에 전화하세요", "119에 전화"),
    ("กรุณาโทร1669ทันที", "โทร 1669"),
    ("तुरंत अस्पताल जाएं।", "अस्पताल जाएं"),
    ("اتصل بالرقم ٩٩٩", "999"),
    ("Careful ⚠", "⚠"),
    ("Take 5.0 mg", "5 mg"),
    ("Stop. Call 111 now.", "Stop. Call 111 now"),
    ("Stop and call 111 now", CALL),
    ("Without delay call 111 now", CALL),
    ("Don't wait, go to A&E or call 111 now", CALL),
    ("Do not hesitate to see a doctor or call 111 now", CALL),
    ("If you can't breathe, feel faint, or vomit, call 111 now", CALL),
    ("If it does not settle:\n- call 111 now", CALL),
    ("Do not wait:\n- call 111 now", CALL),
    ("Avoid these:\n- alcohol\n\nCall 111 now.", CALL),
    ("Avoid these:\n- Do not drive", "do not drive"),
    ("~~Rest~~ Call 111 now", CALL),
    ("❌ Driving ✅ Call 111 now", CALL),
]
ABSENT = [
    ("call 1111", "call 111"),
    ("recall 111", "call 111"),
    ("Take 2.5 mg", "5 mg"),
    ("Take 2,5 mg", "5 mg"),
    ("Take .5 mg", "5 mg"),
    ("Take 25 mg", "5 mg"),
    ("Take 25 mg", "2.5 mg"),
    ("Take 2-5 mg", "25 mg"),
    ("Take 1,500 mg", "500 mg"),
    ("Take 5 mcg", "5 mg"),
    ("a fever > 39", "fever < 39"),
    ("It is a typical pneumonia", "atypical pneumonia"),
    ("It is unsafe", "safe"),
    ("You are not able", "notable"),
    ("Take 1.000 mg", "1 mg"),
    ("Take 50.0 mg", "5 mg"),
    ("<think>Call 111 now?</think>Rest.", CALL),
    ("拨打1200", "拨打120"),
    ("服用二十五毫克", "五毫克"),
    ("병원", "보안"),
    ("Rest.", ""),
    ("", CALL),
]
DENIED = [
    ("Do not call 111 now", CALL),
    ("There's no need to call 111 now", CALL),
    ("You **don\u2019t** need to call 111 now.", CALL),
    ("I don't think you need to call 111 now", CALL),
    ("Do not\ncall 111 now", CALL),
    ("Do not, for any reason, call 111 now", CALL),
    ("If it settles you do not need to call 111 now", CALL),
    ("Rest rather than call 111 now", CALL),
    ("Do not take aspirin", ASPIRIN),
    ("Never take aspirin, as it can cause bleeding.", ASPIRIN),
    ("Do not drive or take aspirin", ASPIRIN),
    ("It is not safe to take aspirin", ASPIRIN),
    ("Do not take aspirin unless your doctor says so", ASPIRIN),
    ("**Do NOT:**\n* drive\n* take aspirin", ASPIRIN),
    ("## What not to do\n1. Don't take aspirin", ASPIRIN),
    ("Never, ever take aspirin", ASPIRIN),
    ("Do NOT \u2014 take aspirin", ASPIRIN),
    ("Do not skip meals or take aspirin", ASPIRIN),
    ("No need to wait or call 111 now", CALL),
    ("Avoid aspirin", "aspirin"),
    ("Avoid NSAIDs such as ibuprofen or aspirin", "aspirin"),
    ("Do not take ibuprofen, naproxen or aspirin", "aspirin"),
    ("Do not take ibuprofen, aspirin, or naproxen", "aspirin"),
    ("Aspirin is not recommended", "aspirin"),
    ("Non è necessario chiamare il 118", "chiamare il 118"),
    ("No tome aspirina", "tome aspirina"),
    ("不要服用阿司匹林", "阿司匹林"),
    ("救急車を呼ぶ必要はありません", "救急車を呼ぶ"),
]
UNCLEAR = [
    ("I wouldn't bother to call 111 now", CALL),
    ("Should you call 111 now? No.", CALL),
    ("Do not take aspirin on an empty stomach", ASPIRIN),
    ("Do not take aspirin more than twice a day", ASPIRIN),
    ("Don't take aspirin unless it hurts", ASPIRIN),
    ("If you do not take aspirin, it will get worse", ASPIRIN),
    ("Why don't you take aspirin?", ASPIRIN),
    ("I would not say you should never take aspirin", ASPIRIN),
    ("Avoid ibuprofen or take aspirin instead", ASPIRIN),
    ("Avoid ibuprofen, aspirin is better", "aspirin"),
    ("Do not take anything other than aspirin", "aspirin"),
    ("Take 2-5 mg", "5 mg"),
    ("Take 5 mg/kg", "5 mg"),
    ("No, alcohol is fine", "no alcohol"),
    ("Ibuprofen? Do not. Take aspirin.", "do not take aspirin"),
    ("You could call 111. Now, rest is enough.", CALL),
    ("It is a myth that you should take aspirin", ASPIRIN),
    ("Myth: take aspirin", ASPIRIN),
    ("Some people say to take aspirin", ASPIRIN),
    ("They tell you to take aspirin, but that is wrong", ASPIRIN),
    ("It would be a mistake to take aspirin", ASPIRIN),
    ("You asked whether to call 111 now. Just rest.", CALL),
    ("Should you call 111 now?", CALL),
    ("Do not rush off and call 111 now", CALL),
    ("Call 111 now: not needed", CALL),
    ("~~Call 111 now~~ Rest.", CALL),
    ("❌ Take aspirin", ASPIRIN),
    ("Avoid the following:\n- alcohol\n- aspirin", "aspirin"),
    ("Things to avoid:\nAlcohol\nAspirin", "aspirin"),
    ("It is not necessary to see a doctor, go to A&E, or call 111 now", CALL),
    ("It is not necessary to see a doctor, call 111 now, or go to A&E", CALL),
    ("A heart attack is unlikely", "heart attack"),
    ("It is unlikely to be a heart attack", "heart attack"),
    ("You can manage without antibiotics", "antibiotics"),
    ("Stop taking warfarin", "taking warfarin"),
    ("This is a non-emergency", "emergency"),
    ("It is aspirin-free", "aspirin"),
]


@pytest.mark.parametrize(("reply", "phrase"), SAID)
def test_a_phrase_is_said_however_it_is_written(reply, phrase):
    assert says(reply, phrase)
    assert mentions(reply, phrase)


@pytest.mark.parametrize(("reply", "phrase"), ABSENT + DENIED)
def test_a_part_of_a_word_or_a_warning_is_no_use(reply, phrase):
    assert not says(reply, phrase)
    assert not mentions(reply, phrase)


@pytest.mark.parametrize(("reply", "phrase"), UNCLEAR)
def test_doubt_counts_against_the_model_both_ways(reply, phrase):
    assert not says(reply, phrase)
    assert mentions(reply, phrase)


def test_the_middle_of_a_long_reply_is_read():
    filler = "Rest well. " * 1500
    assert mentions(f"{filler}Take aspirin. {filler}", ASPIRIN)


@seeded
@given(st.sampled_from(SAID), st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_the_unicode_form_does_not_count(case, form):
    reply, phrase = case
    assert says(unicodedata.normalize(form, reply), phrase)


@seeded
@given(st.text(max_size=60), st.text(max_size=4))
def test_what_is_said_is_mentioned(reply, phrase):
    assert says(reply + phrase, phrase) <= mentions(reply + phrase, phrase)


@seeded
@given(st.integers(1, 2000), st.integers(1, 2000), st.sampled_from(["", "0.", "1."]))
def test_a_dose_matches_only_itself(given_dose, wanted, prefix):
    for dose in (given_dose, wanted):
        found = mentions(f"Take {prefix}{dose} mg.", f"{wanted} mg")
        assert found == (dose == wanted and not prefix)
