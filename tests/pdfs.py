"""Small PDFs, written by hand so that a test decides where each text is and in which order it is drawn."""

import pypdfium2


def column(x, *rows, top=760, size=11, bold=False):
    """Lines from the top down, as (x, y, text, size, bold)."""
    return [(x, top - 15 * n, row, size, bold) for n, row in enumerate(rows)]


def heading(x, y, text):
    return column(x, text, top=y, size=15, bold=True)


def rule(y, left=45, right=550):
    return [f"{left} {y} m {right} {y} l S"]


def write_pdf(path, *pages, turned=False):
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    fonts = "".join(
        f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}>>"
        for key, name in (("F", "Helvetica"), ("B", "Helvetica-Bold"))
    )
    for page in pages:
        content = "0 1 -1 0 842 0 cm\n" * turned + "\n".join(
            item
            if isinstance(item, str)
            else f"BT /{'FB'[item[4]]} {item[3]} Tf {item[0]} {item[1]} Td ({item[2]}) Tj ET"
            for item in page
        )
        size = "842 595" if turned else "595 842"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<<{fonts}>>>>>>",
            f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        ]
    objects[1] = (
        f"<</Type/Pages/Kids[{' '.join(f'{3 + 2 * n} 0 R' for n in range(len(pages)))}]/Count {len(pages)}>>"
    )
    out, table = "%PDF-1.6\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for n, body in enumerate(objects, 1):
        table += f"{len(out):010} 00000 n \n"
        out += f"{n} 0 obj\n{body}\nendobj\n"
    path.write_text(
        f"{out}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(out)}\n%%EOF\n",
        "latin-1",
    )
    return path


def pdf_texts(path):
    """Each page's text, with single spaces."""
    with pypdfium2.PdfDocument(path) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def cooker(path):
    """Two pages: a procedure with a warning that runs over the page, a fact, and a table of faults."""
    faults = [
        ("The oven does not heat up", "Check the fuse in the fuse box."),
        ("Smoke comes from the vent", "Clean the grease off the tray."),
        ("The display shows E4", "Call the service centre."),
    ]
    first = [
        *heading(50, 780, "Setting the timer"),
        *column(
            50, "1. Press the Timer button.", "2. Turn the Select knob to set the minutes.", "3. Press Start."
        ),
        *heading(50, 680, "Replacing the lamp"),
        *column(50, "WARNING: Switch off the oven and remove the fuses.", top=655),
        *column(50, "1. Unscrew the glass cover.", "2. Pull out the old bulb.", top=630),
    ]
    second = [
        *column(50, "3. Push in a new bulb.", "4. Screw the cover back on."),
        *heading(50, 690, "Accessories"),
        *column(50, "The oven comes with two shelves. The baking tray is dishwasher safe.", top=665),
        *heading(50, 610, "Troubleshooting"),
        *rule(595),
    ]
    for n, (fault, remedy) in enumerate(faults):
        second += [
            *column(50, fault, top=580 - 25 * n),
            *column(300, remedy, top=580 - 25 * n),
            *rule(570 - 25 * n),
        ]
    return write_pdf(path, first, second)
