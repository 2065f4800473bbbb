"""Numbers and tables as Markdown."""
import math
import textwrap

ABSENT = "n/a"


def number(value):
    """Three significant digits, but no more than three decimals, and no exponent."""
    if value == 0:
        return "0"
    return f"{value:,.{min(3, max(0, 2 - math.floor(math.log10(abs(value)))))}f}"


def spread(series, key):
    """The median with the least and the greatest. "> " marks a run that was stopped at the cap."""
    values = series.values(key)
    if not values:
        return ABSENT
    text = ("> " if series.values(key + "_capped") else "") + number(series.median(key))
    least, greatest = number(min(values)), number(max(values))
    return text if least == greatest else f"{text} ({least} to {greatest})"


def paragraph(text):
    print(textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False), end="\n\n")


def grid(heads, rows):
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |")
    print()


def series_grid(table, columns, first="Profiler"):
    """A row for each Series of the table. Columns maps each figure's key to its heading."""
    rows = []
    for name, series in table.items():
        if series.problem:
            rows.append([name, series.problem] + [""] * (len(columns) - 1))
        else:
            rows.append([name] + [spread(series, key) for key in columns])
    grid([first, *columns.values()], rows)
