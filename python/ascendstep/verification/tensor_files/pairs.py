"""Pairs the tensors of two files or folders by name, and compares each pair."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ascendstep.errors import ArgumentError
from ascendstep.verification.comparison.comparator import Piece, Rules, compare_pieces
from ascendstep.verification.comparison.result import Comparison
from ascendstep.verification.notation import DType, Shape
from ascendstep.verification.tensor_files.formats import SUFFIXES, Entry, RawFile, open_file, reinterpret
from ascendstep.verification.tensor_files.stored import StoredTensor


@dataclass(frozen=True)
class Pair:
    name: str
    expected: StoredTensor | None
    actual: StoredTensor | None

    @property
    def nbytes(self) -> int:
        return self.actual.nbytes if self.actual and self.expected else 0

    def compare(self, rules: Rules, advance: Callable[[int], object]) -> Comparison:
        """`advance` is told of the actual tensor's bytes as they are read."""
        expected, actual = self.expected, self.actual
        if expected is None or actual is None:
            side = "expected" if actual is None else "actual"
            return Comparison(self.name, "", ()).fail("unpaired", f"only the {side} side has this tensor")

        def pieces() -> Iterator[Piece]:
            for expected_slab, actual_slab in zip(expected.slabs(), actual.slabs(), strict=True):
                yield expected_slab, actual_slab, None
                advance(actual_slab.nbytes)

        forms = (expected.shape, expected.dtype), (actual.shape, actual.dtype)
        comparison = compare_pieces(self.name, *forms, pieces(), rules)
        if comparison.passed and not comparison.compared:
            comparison.notes.append("both sides are empty, so this shows nothing")
        return comparison


def open_pairs(expected: str, actual: str, dtype: DType | None, shape: Shape | None, stack: ExitStack) -> list[Pair]:
    """Every header is checked here, before any data is read. `dtype` and `shape` describe the .bin files."""
    sides = [_open(expected, stack), _open(actual, stack)]
    if any("" in side for side in sides):
        for path, side in zip((expected, actual), sides, strict=True):
            if len(side) > 1:
                advice = "name one of its files" if Path(path).is_dir() else f"pick one, as in {path}:{min(side)}"
                raise ArgumentError(f"{path}: holds {len(side)} tensors, and the other side one; {advice}")
        sides = [{Path(actual).name: entry for entry in side.values()} for side in sides]
    if shape is not None and not any(isinstance(entry, RawFile) for side in sides for entry in side.values()):
        raise ArgumentError("--shape describes .bin files, and there are none here")

    def resolve(entry: Entry | None, other: Entry | None) -> StoredTensor | None:
        if not isinstance(entry, RawFile):
            return entry and reinterpret(entry, dtype)
        if isinstance(other, StoredTensor):
            other_dtype = other.dtype.newbyteorder("=") if not other.dtype.isnative else other.dtype
            return entry.read_as(other_dtype if dtype is None else dtype, other.shape if shape is None else shape)
        return entry.read_as(dtype, shape)

    pairs = []
    for name in dict.fromkeys([*sides[0], *sides[1]]):
        left, right = sides[0].get(name), sides[1].get(name)
        pairs.append(Pair(name, resolve(left, right), resolve(right, left)))
    return pairs


def _open(reference: str, stack: ExitStack) -> dict[str, Entry]:
    entries = _open_folder(Path(reference), stack) if Path(reference).is_dir() else open_file(reference, stack)
    if not entries:
        raise ArgumentError(f"{reference}: holds no tensors ({', '.join(SUFFIXES)})")
    return entries


def _open_folder(folder: Path, stack: ExitStack) -> dict[str, Entry]:
    """Names leave the suffix out, so that a golden x.npy meets a dumped x.bin."""
    entries: dict[str, Entry] = {}
    for path in _files_under(folder, set()):
        for key, entry in open_file(path, stack).items():
            name = path.relative_to(folder).with_suffix("").as_posix() + (f":{key}" if key else "")
            if name in entries:
                raise ArgumentError(f"{path}: another file in the folder also has the name {name}")
            entries[name] = entry
    return entries


def _files_under(folder: Path, ancestors: set[Path]) -> Iterator[Path]:
    """Follows links, unless they lead in a circle. A folder that cannot be read is an error, and not empty."""
    if (real := folder.resolve()) in ancestors:
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _files_under(path, ancestors | {real})
        elif path.suffix.lower() in SUFFIXES:
            yield path
