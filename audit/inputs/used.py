"""What is wrong with the columns that turn out to be used, now that the labels are known."""

from collections import defaultdict
from collections.abc import Mapping

from audit.common.wording import quoted
from audit.files.locations import real_location
from audit.inputs.labels import LEFT_OUT, ParsedInput
from audit.model.terms import Role


def used_column_problems(sides: Mapping[Role, ParsedInput], positions: Mapping[Role, dict[str, int]]) -> list[str]:
    """Faults that a reader found in those columns, and predictions that are the truth's own cells."""
    problems = []
    read_from: dict[Role, set[tuple[object, ...]]] = defaultdict(set)
    for role, side in sides.items():
        source = side.input.options.source
        own = positions.get(role)
        for chunk in side.input.chunks:
            table = chunk.table
            columns = chunk.columns
            labels = {
                at for name, ats in columns.labels.items() if own is None or own.get(name, LEFT_OUT) >= 0 for at in ats
            }
            problems += [
                fault
                for at, fault in table.faults.items()
                if at in {*labels, *columns.key, *columns.named.values(), *columns.where}
            ]
            # The values tell two inputs apart that share their names, and failing those the names do.
            named = [columns.named[key] for key in side.input.layout.column_keys if key in columns.named]
            if chunk.file.stamp:
                place = real_location(chunk.file.location), table.sheet, repr(source.where)
                read_from[role] |= {(*place, table.header[at]) for at in labels or named[-1:]}
    if shared := sorted({str(each[-1]) for each in read_from["predictions"] & read_from["truth"]}):
        problems.append(
            f"The predictions and the truth are the same cells of {sides['truth'].input.name} ({quoted(shared)}), "
            "so no mistake could show. Correct one `path`, or tell them apart by `columns`, `tags`, `value` or `where`."
        )
    return list(dict.fromkeys(problems))
