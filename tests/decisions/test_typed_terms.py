import pytest

from rowcast import InputError
from rowcast.settings import Terms


@pytest.mark.parametrize(
    ("term", "typed", "meant"),
    [
        ("cost", "£5", 5),
        ("cost", "2,50 €", 2.5),
        ("cost", "0.125", 0.125),
        ("gain", "$1,200", 1200),
        ("gain", "EUR 1.200,50", 1200.5),
        ("gain", "1.5k", 1500),
        ("success_rate", "30%", 0.3),
        ("cutoff", "12,5 %", 0.125),
        ("review_below", "0,8", 0.8),
    ],
)
def test_a_term_is_read_as_people_write_it(term, typed, meant):
    assert Terms.checked(**{term: typed}).given == {term: meant}


@pytest.mark.parametrize(
    ("term", "typed", "cause"),
    [
        ("gain", "1.200 €", "thousands or decimals"),
        ("cost", "50p", "Write it like"),
        ("cost", "5%", "Write it like"),
        ("cutoff", "$0.30", "Write it like"),
        ("success_rate", "130%", "less than or equal to 1"),
    ],
)
def test_a_term_that_could_be_misread_is_refused(term, typed, cause):
    with pytest.raises(InputError, match=cause):
        Terms.checked(**{term: typed})
