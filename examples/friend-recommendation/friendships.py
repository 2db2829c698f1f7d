"""Prints generated friendships as CSV: 500 clubs of 20 users, and one user whom 3,000 know."""

import itertools
import random

CLUBS, MEMBERS, CELEBRITY = 500, 20, 0

chance = random.Random(1)
users = range(1, CLUBS * MEMBERS + 1)
print("src,dst")
for first in users[::MEMBERS]:
    for one, other in itertools.combinations(range(first, first + MEMBERS), 2):
        if chance.random() < 0.5:
            print(f"{one},{other}")
for fan in chance.sample(users, 3000):
    print(f"{fan},{CELEBRITY}")
