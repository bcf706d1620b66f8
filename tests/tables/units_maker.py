"""Writes tables/parsing/units.csv from pint: `python tests/tables/units_maker.py`.

Pint takes a third of a second to start and reads "pcs" as parsecs, so Rowcast ships its figures for the units of
everyday life, and does not import it.
"""

import pint

from rowcast.tables.parsing.units import BASES, TABLE

PREFIXED = {
    "gram": "pico nano micro milli kilo",
    "meter": "nano micro milli centi deci kilo",
    "liter": "micro milli centi deci hecto",
    "second": "nano micro milli",
    "mole": "pico nano micro milli",
    "byte": "kilo mega giga tera peta kibi mebi gibi tebi",
    "baud": "kilo mega giga",
    "watt": "milli kilo mega giga",
    "watt_hour": "milli kilo mega giga",
    "joule": "kilo mega giga",
    "calorie": "kilo",
    "pascal": "hecto kilo mega giga",
    "bar": "milli",
    "newton": "kilo",
    "hertz": "kilo mega giga",
    "volt": "milli kilo",
    "ampere": "micro milli kilo",
    "ampere_hour": "milli",
    "ohm": "milli kilo mega",
}
PLAIN = """ounce pound stone metric_ton carat inch foot yard mile nautical_mile minute hour day week month year
hectare acre square_foot square_yard square_mile cubic_centimeter cubic_foot fluid_ounce cup pint quart gallon
tablespoon teaspoon mile_per_hour kilometer_per_hour knot degree_Celsius degree_Fahrenheit kelvin horsepower
british_thermal_unit therm psi atm mmHg inHg force_pound"""
# Abbreviations that pint lacks, or gives to another unit.
ALSO = {
    "gram": "gr gm",
    "microgram": "mcg",
    "kilogram": "kilo",
    "stone": "st",
    "inch": "inches",
    "liter": "ltr lt",
    "minute": "m",
    "week": "wk w",
    "month": "mo mth m",
    "year": "y",
    "fluid_ounce": "oz",
    "meter ** 2": "sqm",
    "kilometer_per_hour": "kmh kmph",
    "degree_Celsius": "C",
    "degree_Fahrenheit": "F",
}
LEFT_OUT = {"a", "cp", "ct", "octet"}  # 12a is a house, not twelve years; 12 ct is a count, not carats.


def table_text():
    registry = pint.UnitRegistry()
    spellings = {}
    for spelling in registry:
        if spelling not in LEFT_OUT and not spelling.startswith("_") and registry.parse_unit_name(spelling):
            spellings.setdefault(registry.get_name(spelling), set()).add(spelling)
    named = [(one, name) for name in (*PREFIXED, *PLAIN.split()) for one in spellings.get(name, [name])]
    for name, prefixes in PREFIXED.items():
        for prefix in prefixes.split():
            letter = registry.get_symbol(prefix + "gram").removesuffix("g")
            for one in spellings[name]:
                starts = [prefix] if len(one) > 3 or one == "bar" else []
                starts += [letter, *"u" * (prefix == "micro")] if len(one) <= 3 else []
                named += [(start + one, prefix + name) for start in starts]
    lines = [",".join(["spelling", "size", "zero", *BASES])]
    for spelling, name in sorted(set(named)) + [(one, name) for name, ones in ALSO.items() for one in ones.split()]:
        zero, one = (registry.Quantity(amount, name).to_root_units() for amount in (0.0, 1.0))
        size = (registry.Quantity(1.0, name) - registry.Quantity(0.0, name)).to_root_units().magnitude
        powers = dict(one.unit_items())
        if name.endswith("baud"):
            powers["bit"] = 1
        figures = [size, zero.magnitude, *(powers.get(base, 0) for base in BASES)]
        if spelling.count("_") < 2:
            lines.append(",".join([spelling.replace("_", ""), *(f"{figure:.15g}" for figure in figures)]))
    return "\n".join([*dict.fromkeys(lines), ""])


if __name__ == "__main__":
    TABLE.write_text(table_text(), encoding="utf-8")
