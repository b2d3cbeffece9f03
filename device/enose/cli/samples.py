"""`enose samples`, `certificate`, `certificates` and `laboratory`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from enose.cli.common import json_option, named_product, note, print_json, state_folder
from enose.cli.filters import filter_fields, filter_options
from enose.cli.listing import how_many, newest_options, print_newest
from enose.cli.send import command, echo, send, submit
from enose.cli.stored import chosen_product, open_store, read_lab
from enose.core.errors import EnoseError
from enose.core.text import minute

if TYPE_CHECKING:
    from enose.lab.records.samples import Sample


@click.command()
@newest_options
@filter_options
@click.option(
    "--conclusion",
    type=click.Choice(
        ["pass", "fail", "in_doubt", "not_judged", "no_result"], case_sensitive=False
    ),
    help="Only the samples with this one.",
)
@json_option
def samples_command(
    limit: int | None, everything: bool, conclusion: str | None, as_json: bool, **chosen: Any
) -> None:
    """List samples with their conclusions, the newest last.

    Runs that have no sample ID are listed by `enose runs` alone.
    """
    from enose.lab.records.samples import find_samples
    from enose.store.samples import SampleFilter

    limit = how_many(limit, everything, as_json)
    with open_store(state_folder()) as store:
        fields = filter_fields(store, **chosen)
        wanted = SampleFilter(**fields, conclusion=conclusion or "", named_only=True)
        found = find_samples(store, wanted, limit + 1)
    columns = "Sample", "Product", "Last run", "Runs", "Grade", "Mean", "Conclusion"
    none = "No sample matches. A run needs a sample ID: `enose measure --sample ID`."
    print_newest(found, limit, as_json, columns, _row, none)


def _row(sample: "Sample") -> tuple[object, ...]:
    runs, counted = len(sample.runs), len(sample.counted)
    marks = " (measured early)" * sample.measured_early + " (not timed)" * sample.untimed
    marks += " [simulated]" * sample.simulated
    return (
        sample.sample,
        sample.product,
        minute(sample.last_at),
        f"{counted} of {runs}" if 0 < counted < runs else runs,
        " / ".join(sample.grades),
        sample.score and f"{sample.score.text} {sample.score_unit}".strip(),
        sample.said + marks,
    )


@click.command()
@click.argument("sample", required=False)
@click.option("--number", type=int, help="Reprint this certificate, just as it was issued.")
@click.option("--draft", is_flag=True, help="Look at it without issuing it.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write it to this .html file, to open and print in a browser.",
)
@json_option
def certificate_command(
    sample: str | None, number: int | None, draft: bool, out: Path | None, as_json: bool
) -> None:
    """Issue and show the certificate of a SAMPLE.

    If nothing has changed since the last one, that one is shown again.
    """
    from enose.cli.outfile import require_replaceable
    from enose.durable import write_durably
    from enose.formats.certificate import MARK, certificate_html
    from enose.lab.certificates import certificate, issuing
    from enose.wording.certificate import document_text

    if (sample is None) == (number is None) or (draft and sample is None):
        raise click.UsageError("Give a sample ID, or else --number.")
    if out and out.suffix.lower() in (".pdf", ".docx", ".xlsx", ".csv", ".txt"):
        raise click.UsageError("The file is HTML, so name it .html. A browser prints it as a PDF.")
    if out and not out.absolute().parent.is_dir():
        raise EnoseError(f"There is no folder {out.parent}.", "Make it, or mount its disk.")
    if out:
        require_replaceable(out, MARK, "certificate")
    if sample is not None and not draft:
        reply = submit(command("issue_certificate", sample=sample))
        number = reply.id
        note(reply.message)
    if number is None:
        with read_lab() as lab:
            unit, product = lab.config.unit.name, chosen_product(lab.store)
            found = certificate.draft(lab.store, lab.models.standing, unit, product, sample or "")
    else:
        with open_store(state_folder()) as store:
            found = issuing.issued(store, number)
    if out:
        write_durably(out, certificate_html(found.document))
        note(f"Wrote {out}.")
    if as_json:
        print_json(found)
    elif not out:
        echo(document_text(found.document))


@click.command()
@click.argument("search", metavar="[NUMBER|SAMPLE]", default="")
@newest_options
@json_option
def certificates_command(search: str, limit: int | None, everything: bool, as_json: bool) -> None:
    """List the issued certificates, the newest last.

    Give a number, or part of a sample ID, to find one.
    """
    from enose.lab.certificates.issuing import find

    limit = how_many(limit, everything, as_json)
    with open_store(state_folder()) as store:
        product_id = chosen_product(store).id if named_product() else None
        found = find(store, search, product_id, limit + 1)
    print_newest(
        found,
        limit,
        as_json,
        ("No.", "Issued", "Product", "Sample", "Conclusion", "Note"),
        lambda c: (c.number, minute(c.issued_at), c.product, c.sample, c.said, c.warning),
        "No certificate matches.",
    )


@click.command()
@click.argument("name")
def laboratory_command(name: str) -> None:
    """Set the laboratory's NAME, which heads every certificate."""
    send("set_laboratory", name=name)
