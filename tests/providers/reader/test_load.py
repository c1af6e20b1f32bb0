import pytest

from pinned_providers.pages.formats import FormatFamily
from pinned_providers.reader.load import Load, TaskKind, Ticket
from tests.support.helpers import raises

PAGE, LONG_PAGE = TaskKind.of(FormatFamily.HTML, 2000), TaskKind.of(FormatFamily.HTML, 500_000)
HEAVY = [LONG_PAGE, TaskKind.of(FormatFamily.PDF, 2000), TaskKind.of(FormatFamily.DOCUMENTS, 2000)]


def loaded(times, share_of_core=1):
    load = Load()
    for kind, seconds in times.items():
        for _ in range(8):
            load.note(kind, seconds, share_of_core)
    return load


def queue(*kinds):
    return [Ticket(kind, since=0) for kind in kinds]


def is_refused(load, waiting, now=16):
    """Whether the last in the queue is, with two cores and a timeout of 30 s."""
    try:
        load.require_time(waiting, 2, 30 - now, now)
    except Exception as error:
        assert error.reason == "overloaded"
        return True
    return False


@pytest.mark.parametrize("heavy", HEAVY)
@pytest.mark.parametrize("light_is_known", [False, True])
def test_each_waiting_page_counts_as_others_of_its_kind(heavy, light_is_known):
    load = loaded({PAGE: 0.01, heavy: 2} if light_is_known else {heavy: 2})
    assert not is_refused(load, queue(*[heavy] * 4, *[PAGE] * 300))
    assert not is_refused(load, queue(*[PAGE] * 300, *[heavy] * 4))
    assert not is_refused(load, queue(*([heavy] + [PAGE] * 75) * 4))
    assert is_refused(load, queue(*[heavy] * 20, PAGE))


def test_a_forecast_refuses_nobody_until_the_queue_has_stood_for_half_of_the_time():
    load, waiting = loaded({PAGE: 2}), queue(*[PAGE] * 300)
    assert not is_refused(load, waiting, now=14) and is_refused(load, waiting, now=15)
    load.admit(waiting, 2, 30, now=14)
    with raises("overloaded"):
        load.admit(waiting, 2, 30, now=15)


def test_a_newcomer_to_a_queue_that_stands_is_refused_at_once():
    assert is_refused(loaded({PAGE: 2}), [*queue(*[PAGE] * 300), Ticket(PAGE, since=16)])


def test_time_spent_sharing_a_core_is_not_counted_as_work():
    waiting = queue(*[PAGE] * 20)
    assert is_refused(loaded({PAGE: 4}), waiting) and not is_refused(loaded({PAGE: 4}, 0.125), waiting)


def test_only_the_pages_of_the_present_queue_foretell_its_speed():
    load, waiting = loaded({PAGE: 1}), queue(*[PAGE] * 300)
    assert is_refused(load, waiting)
    load.nobody_waits()
    assert not is_refused(load, waiting)


def test_calls_that_are_still_fetching_count_towards_an_overload_but_cannot_make_one():
    load, waiting = loaded({PAGE: 0.125}), queue(*[PAGE] * 20)
    for _ in range(5):  # each adds a sixteenth of a second, and half a second is kept in reserve
        load.admit(waiting, 2, 2, now=1)
    with raises("overloaded"):
        load.admit(waiting, 2, 2, now=1)
    load.admit(waiting, 2, 30, now=1)
    for _ in range(1000):
        load.admit(waiting[:3], 2, 2, now=1)


def test_refusals_are_spaced_out_within_half_of_a_calls_time():
    load = Load()
    pauses = [load.pause_before_refusal(2, now=0) for _ in range(300)]
    assert pauses[:2] == [0.005, 0.01] and max(pauses) == 1 and load.pause_before_refusal(2, now=5) == 0.005
