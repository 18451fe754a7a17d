"""Shows CoKit's coroutines in gdb, in a live process or a core file. Load it with `source cokit-gdb.py`.

It only reads memory, and needs the debug information that SwiftPM and the Makefile build the library with.
"""
import shutil
import subprocess
from collections.abc import Iterator
from os.path import basename
from typing import NamedTuple

import gdb

MOST_FRAMES: int = 1000


class Coroutine(NamedTuple):
    record: gdb.Value
    depth: int
    thread: int  # gdb's number for the thread that runs it, or 0


def pointer_to(name: str) -> gdb.Type:
    with gdb.with_parameter("language", "c"):
        return gdb.lookup_type(name).pointer()


def variable(name: str) -> gdb.Value:
    symbol: gdb.Symbol = gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    if symbol is None:
        raise gdb.GdbError("This program has no CoKit, or no debug information for it.")
    return symbol.value()


def linked(first: gdb.Value, *path: str) -> Iterator[gdb.Value]:
    """A list's elements. One that a crash has left as a ring ends where it repeats."""
    seen: set[int] = {0}
    while int(first) not in seen:
        seen.add(int(first))
        yield first
        for field in path:
            first = first[field]


def threads_by_runner() -> dict[int, int]:
    """By the address of the coroutine that each runs; or of the fiber, which in a callback has no coroutine."""
    numbers: dict[int, int] = {thread.ptid[1]: thread.num for thread in gdb.selected_inferior().threads()}
    records: Iterator[gdb.Value] = linked(variable("all_records"), "next")
    return {int(one["fiber"]["coroutine"] or one["fiber"]): numbers.get(int(one["tid"]), 0) for one in records}


def coroutines() -> Iterator[Coroutine]:
    """Each after its parent. The cancellation tree holds them all."""
    pending: list[tuple[gdb.Value, int]] = [(variable("cco_root_region").address, 0)]
    threads: dict[int, int] = threads_by_runner()
    record_type: gdb.Type = pointer_to("struct cco_coroutine")
    offset: int = record_type.target()["region"].bitpos // 8
    kind: int = int(variable("CCO_REGION_COROUTINE"))
    while pending:
        region, depth = pending.pop()
        if depth and not region["children"]["tqh_last"]:
            raise gdb.GdbError("This core file lacks the stacks. For gcore, run with COKIT_FALLBACKS=mprotect.")
        if int(region["kind"]) == kind:
            record: gdb.Value = gdb.Value(int(region) - offset).cast(record_type)
            yield Coroutine(record, depth, threads.get(int(record), threads.get(int(record["fiber"]), 0)))
            depth += 1
        children: list[gdb.Value] = list(linked(region["children"]["tqh_first"], "sibling", "tqe_next"))
        pending += [(child, depth) for child in reversed(children)]


def text(pointer: gdb.Value) -> str:
    return str(pointer.string("utf-8", "replace")) if pointer else ""


def heading(coroutine: Coroutine) -> str:
    record: gdb.Value = coroutine.record
    claim: int = int(record["ready"]["waiter"]["claim"])
    state: str = "ready to run" if record["fiber"] else "not started"
    if coroutine.thread:
        state = f"running on thread {coroutine.thread}"
    elif claim and claim % 2 == 0:
        state = f"parked, waiting on {text(record['waits_on'])}"
    name: str = f'"{text(record["name"])}" ' if record["name"] else ""
    line: str = f":{int(record['line'])}" if record["line"] else ""
    cancelled: str = ", cancelled" if record["region"]["cancelled"] else ""
    kind: str = "actor" if record["mailbox"] else "coroutine"
    return f"{kind} {name}launched at {text(record['file'])}{line}: {state}{cancelled}"


def return_addresses(fiber: gdb.Value) -> Iterator[int]:
    """By the frame pointers, as cco_fiber_backtrace finds them."""
    frame: gdb.Value = fiber["stack_pointer"].cast(pointer_to("cco_saved_registers"))["frame_pointer"].address
    floor: int = int(fiber["stack"]["bottom"])
    for _ in range(MOST_FRAMES):
        if not floor <= int(frame) < int(fiber):
            return
        yield int(frame[1]) & (1 << 48) - 1  # without the signature that Arm may add
        floor = int(frame + 2)
        frame = frame[0].cast(frame.type)


def describe(address: int) -> str:
    block: gdb.Block = gdb.block_for_pc(address)
    while block and not block.function:
        block = block.superblock
    name: str = (
        block.function.linkage_name if block else gdb.execute(f"info symbol {address}", to_string=True).split(" in ")[0]
    )
    place: gdb.Symtab_and_line = gdb.find_pc_line(address)
    if not place.symtab or not place.line:
        return name.strip()
    return f"{name} at {basename(place.symtab.filename)}:{place.line}"


def backtrace(coroutine: Coroutine) -> str:
    if coroutine.thread:
        return str(gdb.execute(f"thread apply {coroutine.thread} -q backtrace", to_string=True))
    lines: list[str] = []
    fiber: gdb.Value = coroutine.record["ready"]["top"]
    while fiber:  # a generator's body, and then its consumer
        for address in return_addresses(fiber):
            lines.append(f"#{len(lines):<2} {address:#x} in {describe(address - 1)}\n")
        if fiber == coroutine.record["fiber"]:
            break
        fiber = fiber["consumer"]
    return "".join(lines)


def demangled(frames: str) -> str:
    swift: str | None = shutil.which("swift")  # gdb cannot demangle Swift's names
    if not swift or "$s" not in frames:
        return frames
    return subprocess.check_output([swift, "demangle", "--simplified"], input=frames, text=True)


class ListCommand(gdb.Command):  # type: ignore[misc]
    """List the live coroutines, each under its parent: info coroutines [TEXT]
With TEXT, list only those whose line contains it."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        for number, coroutine in enumerate(coroutines(), 1):
            line: str = heading(coroutine)
            if argument in line:
                print(f"{number:<4} {'  ' * min(coroutine.depth, 20)}{line}")


class BacktraceCommand(gdb.Command):  # type: ignore[misc]
    """Print a coroutine's backtrace: coroutine-backtrace NUMBER|NAME
NUMBER is from "info coroutines". Of several with one NAME, it takes the first."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        for number, coroutine in enumerate(coroutines(), 1):
            if argument and argument.strip('"') in (str(number), text(coroutine.record["name"])):
                print(heading(coroutine))
                print(demangled(backtrace(coroutine)), end="")
                return
        raise gdb.GdbError(f'No coroutine has the number or name "{argument}". See "info coroutines".')


ListCommand("info coroutines", gdb.COMMAND_STATUS)
BacktraceCommand("coroutine-backtrace", gdb.COMMAND_STACK)
