"""Pairs the tensors of two files or folders by name, and compares each pair."""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ascendstep.errors import ArgumentError
from ascendstep.verification.comparison.comparator import Piece, Rules, compare_pieces
from ascendstep.verification.comparison.result import Comparison
from ascendstep.verification.notation import DType, Shape
from ascendstep.verification.tensor_files.formats import SUFFIXES, Entry, RawFile, open_file, reinterpret
from ascendstep.verification.tensor_files.stored import StoredTensor, Unreadable
from ascendstep.verification.tensor_files.text_files import TextFile


@dataclass(frozen=True)
class Pair:
    name: str
    expected: StoredTensor | None = None
    actual: StoredTensor | None = None
    only_side: str | None = None
    """`expected` or `actual`, if the other side lacks this tensor."""
    unreadable: str | None = None
    """Why it cannot be compared."""

    @property
    def nbytes(self) -> int:
        return self.actual.nbytes if self.actual and self.expected else 0

    def compare(self, rules: Rules, advance: Callable[[int], object]) -> Comparison:
        """`advance` is told of the actual tensor's bytes as they are read."""
        expected, actual = self.expected, self.actual
        if self.unreadable is not None:
            raise ArgumentError(self.unreadable)
        if expected is None or actual is None:
            return Comparison(self.name, "", ()).fail("unpaired", f"only the {self.only_side} side has this tensor")

        def pieces() -> Iterator[Piece]:
            for expected_slab, actual_slab in zip(expected.slabs(), actual.slabs(), strict=True):
                yield expected_slab, actual_slab, None
                advance(actual_slab.nbytes)

        forms = (expected.shape, expected.dtype), (actual.shape, actual.dtype)
        comparison = compare_pieces(self.name, *forms, pieces(), rules)
        if comparison.passed and not comparison.compared:
            comparison.notes.append("both sides are empty, so this shows nothing")
        return comparison


@dataclass
class Exclusions:
    """What is left out on purpose."""

    patterns: Sequence[str] = ()
    reports: Collection[Path] = ()
    """This run's own reports, which may lie in a folder that it compares."""
    ignored: set[str] = field(default_factory=set)
    """The names that matched a pattern."""

    def ignores(self, name: str) -> bool:
        if matches := any(name == pattern or fnmatch.fnmatchcase(name, pattern) for pattern in self.patterns):
            self.ignored.add(name)
        return matches


def open_pairs(
    expected: str, actual: str, dtype: DType | None, shape: Shape | None, exclusions: Exclusions, stack: ExitStack
) -> list[Pair]:
    """Checks every header before any data is compared. `dtype` and `shape` describe the .bin and text files."""
    sides = [_open(expected, exclusions, stack), _open(actual, exclusions, stack)]
    entries = [entry for side in sides for entry in side.values()]
    if shape is not None and not any(isinstance(entry, RawFile | TextFile) for entry in entries):
        raise ArgumentError("--shape describes .bin files and text, and there are none here")
    pairs = []
    if any("" in side for side in sides):
        lone = [_only_tensor(path, side) for path, side in zip((expected, actual), sides, strict=True)]
        pairs.append(_pair(Path(actual).name, sides[0].pop(lone[0]), sides[1].pop(lone[1]), dtype, shape))

    for name in dict.fromkeys([*sides[0], *sides[1]]):
        left, right = sides[0].get(name), sides[1].get(name)
        if _in_unreadable_file(name, sides):
            continue
        try:
            pairs.append(_pair(name, left, right, dtype, shape))
        except ArgumentError as error:
            pairs.append(Pair(name, unreadable=str(error)))
    return pairs


def _only_tensor(path: str, side: dict[str, Entry]) -> str:
    names = [name for name, entry in side.items() if not isinstance(entry, Unreadable)] or list(side)[:1]
    if len(names) > 1:
        advice = "name one of its files" if Path(path).is_dir() else f"pick one, as in {path}:{min(names)}"
        raise ArgumentError(f"{path}: holds {len(names)} tensors, and the other side one; {advice}")
    return names[0]


def _in_unreadable_file(name: str, sides: Sequence[dict[str, Entry]]) -> bool:
    """Such a file is listed once. Whether it has the other side's tensors is not known, so they are no mismatch."""
    stem, has_key, _ = name.partition(":")
    unpaired = not all(name in side for side in sides)
    return bool(has_key) and unpaired and any(isinstance(side.get(stem), Unreadable) for side in sides)


def _pair(name: str, expected: Entry | None, actual: Entry | None, dtype: DType | None, shape: Shape | None) -> Pair:
    if reasons := [entry.reason for entry in (expected, actual) if isinstance(entry, Unreadable)]:
        raise ArgumentError("\n".join(dict.fromkeys(reasons)))
    if expected is None or actual is None:
        return Pair(name, only_side="expected" if actual is None else "actual")
    # The side that says more about itself is read first, and describes the other.
    if _vagueness(expected) <= _vagueness(actual):
        first = _resolve(expected, actual, dtype, shape)
        return Pair(name, first, _resolve(actual, first, dtype, shape))
    first = _resolve(actual, expected, dtype, shape)
    return Pair(name, _resolve(expected, first, dtype, shape), first)


def _vagueness(entry: Entry) -> int:
    if isinstance(entry, TextFile):
        return 1 if entry.rows.dtype.kind == "f" else 2
    return 3 if isinstance(entry, RawFile) else 0


def _resolve(entry: Entry, other: Entry, dtype: DType | None, shape: Shape | None) -> StoredTensor:
    if isinstance(entry, StoredTensor):
        return reinterpret(entry, dtype)
    assert not isinstance(entry, Unreadable)
    if isinstance(entry, TextFile) and isinstance(other, RawFile) and dtype is None:
        raise ArgumentError(f"neither {entry.path} nor {other.path} says what dtype it holds, so give --dtype")
    stated = dtype is not None
    if isinstance(other, StoredTensor):
        native = other.dtype if other.dtype.isnative else other.dtype.newbyteorder("=")
        dtype, shape = native if dtype is None else dtype, other.shape if shape is None else shape
    return entry.read_as(dtype, shape, rounds=stated) if isinstance(entry, TextFile) else entry.read_as(dtype, shape)


def _open(reference: str, exclusions: Exclusions, stack: ExitStack) -> dict[str, Entry]:
    is_folder = Path(reference).is_dir()
    entries = _open_folder(Path(reference), exclusions, stack) if is_folder else open_file(reference, stack)
    entries = {name: entry for name, entry in entries.items() if not (name and exclusions.ignores(name))}
    if not entries:
        raise ArgumentError(f"{reference}: holds no tensors ({', '.join(SUFFIXES)})")
    return entries


def _open_folder(folder: Path, exclusions: Exclusions, stack: ExitStack) -> dict[str, Entry]:
    """Names leave the suffix out, so that a golden x.npy meets a dumped x.bin."""
    entries: dict[str, Entry] = {}
    for path in _files_under(folder, set()):
        relative = path.relative_to(folder)
        if path.resolve() in exclusions.reports or exclusions.ignores(relative.as_posix()):
            continue
        stem = (relative.with_suffix("") if path.suffix.lower() in SUFFIXES else relative).as_posix()
        try:
            found = {stem + (f":{key}" if key else ""): entry for key, entry in open_file(path, stack).items()}
        except (ArgumentError, OSError) as error:
            found = {stem: Unreadable(str(error))}
        if taken := found.keys() & entries.keys():
            reason = f"{path}: another file in the folder also has the name {min(taken)}; --ignore one of them"
            found = {relative.as_posix(): Unreadable(reason)}
        entries |= found or {stem: Unreadable(f"{path}: holds no tensors")}
    return entries


def _files_under(folder: Path, ancestors: set[Path]) -> Iterator[Path]:
    """Follows links, unless they lead in a circle. A folder that cannot be read is an error, and not empty."""
    if (real := folder.resolve()) in ancestors:
        return
    # Of two files with one name, the format that comes first in SUFFIXES is compared.
    ranks = {suffix: rank for rank, suffix in enumerate(SUFFIXES)}
    for path in sorted(folder.iterdir(), key=lambda path: (path.stem, ranks.get(path.suffix.lower(), len(ranks)))):
        if path.name.startswith(".") and (path.name.startswith("._") or path.suffix.lower() not in SUFFIXES):
            continue
        if path.is_dir():
            yield from _files_under(path, ancestors | {real})
        else:
            yield path
