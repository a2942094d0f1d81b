"""Writes warehouse/sample/: the generated ratings, orders and item catalog of a small hobby shop."""

import csv
import random
from itertools import count
from pathlib import Path

HOBBIES = {
    "coffee": (
        "Espresso beans, Burr grinder, Moka pot, Milk frother, Paper filters, Pour-over cone, Gooseneck kettle, Tamper"
    ),
    "camping": (
        "Two-person tent, Sleeping bag, Camping stove, Head torch, Sleeping mat, Water filter, Enamel mug, Compass"
    ),
    "baking": (
        "Bread flour, Proofing basket, Dough scraper, Loaf tin, Dried yeast, Rolling pin, Cooling rack, Piping bag"
    ),
    "cycling": ("Bike helmet, Inner tube, Floor pump, Chain oil, Bike lights, Saddle bag, Tyre levers, Cycling gloves"),
    "gardening": (
        "Trowel, Tomato seeds, Watering can, Pruning shears, Potting soil, Seed trays, Plant labels, Kneeling pad"
    ),
    "painting": (
        "Watercolour set, Sable brush, Sketchbook, Easel, Mixing palette, Canvas board, Masking fluid, Charcoal sticks"
    ),
}
USER_COUNT = 300
CONSUMABLE_ITEMS = ("coffee-1", "coffee-5", "baking-1", "baking-5", "cycling-2", "gardening-2", "painting-3")
START_OF_2024 = 1_704_067_200


def generate_catalog(generator: random.Random, items: dict[str, tuple[str, int, str]]) -> list[tuple[object, ...]]:
    """Return a catalog row for each of `items`, for a product without purchases, and for a fee on every order."""
    rows = [
        (item, name, hobby, round(generator.uniform(3, 60), 2), "no" if rank == 7 else "yes")
        for item, (hobby, rank, name) in items.items()
    ]
    return [*rows, ("coffee-9", "Cold brew jug", "coffee", 24.0, "yes"), ("postage", "Postage", "fees", 4.5, "yes")]


def generate_events(generator: random.Random, ratings: list[tuple[str, str, int, int]]) -> list[tuple[object, ...]]:
    """Return views, cart additions and purchases of the highly rated items in `ratings`, for half of the users."""
    rows: list[tuple[object, ...]] = []
    orders = count(1)
    for number in range(1, USER_COUNT // 2):
        liked = [item for user, item, stars, _ in ratings if user == f"u{number}" and stars >= 3]
        # Every tenth user is a guest, who has no user id and only purchase events.
        user, bought = "" if number % 10 == 0 else f"u{number}", []
        for timestamp in sorted(
            START_OF_2024 + generator.randrange(366 * 86_400) for _ in range(generator.randint(1, 4))
        ):
            new_items = [item for item in liked if item not in bought]
            viewed = generator.sample(new_items, min(len(new_items), 5))
            carted = [item for item in viewed if generator.random() < 0.7]
            ordered = [item for item in carted if generator.random() < 0.8]
            ordered += [item for item in bought if item in CONSUMABLE_ITEMS and generator.random() < 0.7]
            bought += [item for item in ordered if item not in bought]
            rows += [(user, item, "view", "", timestamp - 600) for item in viewed if user]
            rows += [(user, item, "cart", "", timestamp - 300) for item in carted if user]
            order = f"o{next(orders)}"
            rows += [(user, item, "buy", order, timestamp) for item in (*ordered, "postage") if ordered]
    return rows


def write_sample(directory: Path) -> None:
    """Write the sample files to `directory`. The seed is fixed, so they are always identical."""
    generator = random.Random(7)
    items = {
        f"{hobby}-{rank}": (hobby, rank, name)
        for hobby, names in HOBBIES.items()
        for rank, name in enumerate(names.split(", "), 1)
    }
    ratings = []
    for user in range(1, USER_COUNT + 1):
        hobbies = generator.sample(sorted(HOBBIES), generator.choice((1, 1, 2)))
        user_bias = generator.gauss(0, 0.5)
        hobby_biases = {hobby: generator.gauss(0, 0.7) for hobby in HOBBIES}
        for item, (hobby, rank, _) in items.items():
            if generator.random() < (0.85 - 0.06 * rank if hobby in hobbies else 0.03):
                stars = (3.9 if hobby in hobbies else 2.7) + user_bias + hobby_biases[hobby] + generator.gauss(0, 0.5)
                timestamp = START_OF_2024 + generator.randrange(366 * 86_400)
                ratings.append((f"u{user}", item, min(5, max(1, round(stars))), timestamp))
    tables = {
        "items.csv": [("item_id", "name"), *((item, name) for item, (_, _, name) in items.items())],
        "ratings.csv": [("user_id", "item_id", "rating", "timestamp"), *ratings],
        "catalogue.csv": [("item_id", "name", "family", "price", "in_stock"), *generate_catalog(generator, items)],
        "events.csv": [("user_id", "item_id", "action", "order_id", "timestamp"), *generate_events(generator, ratings)],
        "cart.csv": [("order_id", "item_id"), ("cart1", "coffee-3"), ("cart1", "baking-1")],
    }
    for file_name, rows in tables.items():
        with (directory / file_name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    write_sample(Path(__file__).parent / "sample")
