"""Small files for the tests of reading and writing."""

import io

import xlsxwriter

RUN = "time_s,phase,MQ3,TGS822,temperature_c\n" + "".join(
    f"{t},{'baseline' if t < 3 else 'sample'},{1500.25 - 10 * t},{80.5 + t},21.5\n"
    for t in range(12)
)
AWKWARD_IDS = [
    "007",
    "=1+1",
    "<b>x</b>",
    "../a",
    "鱼粉-3",
    "1e5",
    "3-4",
    "@a",
    'a,"b";c',
    "<r>x</r>",
]


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(*sheets):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return data.getvalue()
