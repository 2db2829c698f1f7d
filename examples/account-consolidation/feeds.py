"""Generated daily feeds of which account has given which phone number."""

import random

import pyarrow as pa

Feed = set[tuple[int, str]]

PEOPLE = 5000
DUMMY_NUMBER = "000-0000"
SHOP_NUMBER = "999-9999"


def accounts_of(person: int) -> range:
    """Each person has one to three accounts: person 14 has 141, 142 and 143."""
    return range(10 * person + 1, 10 * person + 2 + person % 3)


def phone_of(person: int) -> str:
    return f"555-{person:04}"


def first_day() -> Feed:
    """A person's accounts share a phone. A tenth of all accounts have also typed in zeros."""
    feed = {(account, phone_of(p)) for p in range(1, PEOPLE + 1) for account in accounts_of(p)}
    careless = random.Random(1).sample(sorted(feed), len(feed) // 10)
    return feed | {(account, DUMMY_NUMBER) for account, _ in careless}


def second_day() -> Feed:
    feed = first_day()
    # Account 7 is new. It is now the lowest of person 11's accounts.
    feed.add((7, phone_of(11)))
    # Account 131 gives person 14's number too, so the two are one person after all.
    feed.add((131, phone_of(14)))
    # Account 173 has changed hands.
    feed.remove((173, phone_of(17)))
    feed.add((173, "556-0173"))
    return feed


def second_day_with_a_fault() -> Feed:
    """A shop has filled in its own number for 40 customers: too few to count as a hub."""
    return second_day() | {(accounts_of(person)[0], SHOP_NUMBER) for person in range(100, 140)}


def as_table(feed: Feed) -> pa.Table:
    accounts, phones = zip(*sorted(feed))
    return pa.table({"account": accounts, "phone": phones})
