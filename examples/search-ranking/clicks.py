"""Prints a generated log of how often people went from one page to another, by day, as CSV."""

import csv
import random
import sys
from datetime import date, timedelta

PRODUCTS = ("kettle", "toaster", "lamp", "fan", "heater", "mixer")
PAGES = [f"{product}-{model}" for product in PRODUCTS for model in range(1, 51)]
# Two months ago everyone looked at one kettle. This month they look at another.
OLD_FAVOURITE, NEW_FAVOURITE = "kettle-3", "kettle-17"

chance = random.Random(1)
log = csv.writer(sys.stdout)
log.writerow(["from", "to", "day", "clicks"])
# No row is near the edge of the window, so the time of day cannot change the ranking.
for age in (*range(25), *range(35, 90)):
    day = date.today() - timedelta(days=age)
    favourite = NEW_FAVOURITE if age < 30 else OLD_FAVOURITE
    for page in chance.sample(PAGES, 100):
        log.writerow([page, chance.choice(PAGES), day, chance.randint(1, 20)])
        if chance.random() < 0.2:
            log.writerow([page, favourite, day, chance.randint(1, 20)])
