"""Writes the made-up tables on which the manual's guides work: `python examples/generate.py examples/tables`.

Each has a pattern to find, and enough chance in it that no model is always right.
"""

import csv
import math
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

Row = dict[str, Any]
Tables = dict[str, list[Row]]

_BOX_PRICES = {"basic": 29, "plus": 49, "family": 79}
_RENT_PER_M2 = {"Old Town": 21.0, "Harbour": 18.5, "University": 16.0, "Parkside": 14.5, "Outskirts": 10.5}
_CONDITIONS = {"poor": 0.84, "fair": 0.94, "good": 1.0, "excellent": 1.13}
_TOPICS = {
    "billing": (
        "I was charged twice for {box}",
        "the invoice for {box} shows the wrong amount",
        "my card was declined when I paid for {box}",
        "the discount code was not taken off {box}",
        "when will the refund for {box} reach my bank",
        "could you send a receipt for {box}",
    ),
    "delivery": (
        "{box} has not arrived",
        "the driver left {box} at the wrong address",
        "tracking says that {box} was delivered, but it is not here",
        "can {box} come in the evening instead",
        "{box} was two days late",
    ),
    "quality": (
        "the {food} in {box} had gone off",
        "there was no {food} in {box}",
        "the {food} leaked all over {box}",
        "the {food} was past its date",
        "the recipe card does not match the {food} that came",
    ),
    "account": (
        "I cannot log in to change {box}",
        "the link to reset my password has expired",
        "how do I pause my subscription after {box}",
        "please change the email address on my account",
        "the app signs me out whenever I open it",
    ),
}
_VAGUE = ("something is wrong with {box}", "I still have no answer about {box}", "could someone call me about {box}")
_BOXES = ("my box", "my order", "this week's box", "the last order", "Tuesday's box", "our first box", "order {number}")
_FOODS = ("chicken", "spinach", "yoghurt", "salmon", "cream", "tofu", "basil", "pesto")
_OPENINGS = ("", "", "Hello, ", "Hi, ", "Good morning, ", "Sorry to bother you, but ", "Once again, ")
_CLOSINGS = ("", "", " Thanks.", " Please help.", " This is urgent.", " Not happy.", " Let me know.", " Many thanks.")


def subscribers(random: Random) -> Tables:
    """A meal-box firm's customers at the start of three months. Leavers are replaced by new ones."""
    ids = count(10_001)

    def joiner(months: int) -> Row:
        return {
            "customer_id": f"C{next(ids)}",
            "plan": random.choices(list(_BOX_PRICES), (5, 3, 2))[0],
            "contract": random.choices(("monthly", "yearly"), (7, 3))[0],
            "region": random.choice(("north", "south", "east", "west")),
            "months": months,
        }

    def month_of(customer: Row) -> Row:
        complaints, skipped = random.choices(range(4), (70, 18, 8, 4))[0], random.choices(range(5), (9, 5, 3, 2, 1))[0]
        risk = -2.6 + 0.9 * complaints + 0.75 * skipped - 0.6 * math.log(customer["months"])
        risk += 0.6 * (customer["plan"] == "basic") - 1.6 * (customer["contract"] == "yearly")
        churned = "left" if random.random() < 1 / (1 + math.exp(-risk)) else "stayed"
        bill = (5 - skipped) * _BOX_PRICES[customer["plan"]] + random.expovariate(1 / 15)
        return customer | {"complaints": complaints, "skipped": skipped, "bill": f"{bill:.2f}", "churned": churned}

    customers, months = [joiner(1 + int(random.expovariate(1 / 12))) for _ in range(1200)], []
    for _ in range(3):
        months.append(rows := [month_of(customer) for customer in customers])
        customers = [
            customer | {"months": customer["months"] + 1}
            for customer, row in zip(customers, rows, strict=True)
            if row["churned"] == "stayed"
        ]
        customers += [joiner(1) for _ in range(len(rows) - len(customers))]
    return {
        "customers": months[0],
        "february": _without("churned", months[1]),
        "february-outcomes": months[1],
        "march": _without("churned", months[2]),
    }


def tickets(random: Random) -> Tables:
    """The same firm's support messages. Some are vague, some raise two matters, and a few went to the wrong queue."""

    def ticket(number: int) -> Row:
        queue = random.choices(list(_TOPICS), (3, 4, 2, 2))[0]
        matters = [random.choice(_VAGUE if random.random() < 0.08 else _TOPICS[queue])]
        if random.random() < 0.15:
            matters.insert(random.randrange(2), random.choice(_TOPICS[random.choice(list(_TOPICS))]))
        box = random.choice(_BOXES).format(number=random.randrange(40_000, 50_000))
        text = random.choice(_OPENINGS) + ", and ".join(dict.fromkeys(matters))
        text = text.format(box=box, food=random.choice(_FOODS)) + "." + random.choice(_CLOSINGS)
        return {
            "ticket_id": f"T{number}",
            "channel": random.choice(("email", "chat", "web form")),
            "message": text[0].upper() + text[1:],
            "queue": random.choice(list(_TOPICS)) if random.random() < 0.03 else queue,
        }

    rows = [ticket(number) for number in range(5001, 5661)]
    return {"tickets": rows[:600], "new-tickets": _without("queue", rows[600:])}


def flats(random: Random) -> Tables:
    """Flats and their monthly rents, which vary more the dearer they are."""

    def flat() -> Row:
        district, condition = random.choice(list(_RENT_PER_M2)), random.choices(list(_CONDITIONS), (1, 3, 4, 2))[0]
        area, floor, balcony = round(random.lognormvariate(4.1, 0.35)), random.randrange(8), random.random() < 0.4
        rent = (12 + area) * _RENT_PER_M2[district] * _CONDITIONS[condition] * (1 + 0.01 * floor + 0.05 * balcony)
        return {
            "district": district,
            "area": f"{area} m2",
            "rooms": max(1, round(area / 26 + random.gauss(0, 0.4))),
            "floor": floor,
            "balcony": "yes" if balcony else "no",
            "condition": "" if random.random() < 0.06 else condition,
            "rent": f"${round(rent * random.lognormvariate(0, 0.08), -1):,.0f}",
        }

    rows = [flat() for _ in range(840)]
    return {"flats": rows[:800], "new-flats": _without("rent", rows[800:])}


def shop(random: Random) -> Tables:
    """A shop's buyers, who tell little by themselves, and their orders, which go on past the day of the question."""
    opened, asked, today = date(2024, 1, 1), date(2025, 10, 1), date(2026, 1, 1)

    def order_days() -> Iterator[date]:
        day = opened + timedelta(random.randrange((today - opened).days))
        last, gap = min(today, day + timedelta(1 + random.expovariate(1 / 600))), random.uniform(25, 110)
        while day < last:
            yield day
            day += timedelta(1 + random.expovariate(1 / gap))

    buyers: list[Row] = []
    buyers_today: list[Row] = []
    orders: list[Row] = []
    for number in range(2001, 2701):
        days, usual = list(order_days()), random.lognormvariate(3.6, 0.4)
        buyer = {"buyer_id": f"B{number}", "found_us_by": random.choice(("search", "advert", "friend"))}
        buyers_today.append(buyer | {"as_of": today})
        if days[0] < asked:
            buyers.append(buyer | {"as_of": asked, "ordered_again": "yes" if days[-1] >= asked else "no"})
        orders += [
            {"buyer_id": buyer["buyer_id"], "ordered": day, "paid": f"{usual * random.lognormvariate(0, 0.3):.2f}"}
            for day in days
        ]
    return {
        "buyers": buyers,
        "buyers-today": buyers_today,
        "orders": sorted(orders, key=lambda order: order["ordered"]),
    }


def _without(column: str, rows: list[Row]) -> list[Row]:
    return [{name: cell for name, cell in row.items() if name != column} for row in rows]


def main(folder: Path) -> None:
    for make in (subscribers, tickets, flats, shop):
        for name, rows in make(Random(0)).items():
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                writer = csv.DictWriter(file, rows[0], lineterminator="\n")
                writer.writeheader()
                writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
