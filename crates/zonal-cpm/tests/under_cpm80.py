"""Runs a .COM file under Digital Research's CP/M 2.2, as a command typed at its prompt.

usage: under_cpm80.py PROGRAM.COM [ARGUMENT]...

Standard input is typed to the program. What it prints goes to standard output, without the echo of what was typed.
"""

import pathlib
import sys

import cpm80

DIRECT_CONSOLE = 6
READ_LINE = 10
END_OF_INPUT = b"\x1a\r"


class WarmBoot(Exception):
    """The program has returned to CP/M."""


class Machine(cpm80.Z80CPMMachine):
    def __init__(self, image, keys):
        self.keys, self.printed = list(keys), bytearray()
        self.lines_read, self.call, self.previous_call = 0, None, None
        super().__init__(drives=[cpm80.DiskDrive(image)], console_reader=self, console_writer=self)

    def ready(self):
        # Printing by function 2 would swallow a key that was ready.
        return self.call == DIRECT_CONSOLE and bool(self.keys)

    def input(self):
        self.keys = self.keys or list(END_OF_INPUT)
        return self.keys.pop(0)

    def output(self, byte):
        # The call after a line is read prints that line's end.
        if self.lines_read > 0 and READ_LINE not in (self.call, self.previous_call):
            self.printed.append(byte)

    def on_bdos_entry(self):
        self.previous_call, self.call = self.call, self.c
        self.lines_read += self.call == READ_LINE
        super().on_bdos_entry()

    def on_wboot(self):
        if self.lines_read > 0:
            raise WarmBoot
        super().on_wboot()


def main():
    program, *arguments = sys.argv[1:]
    image = cpm80.DiskImage(cpm80.DISK_FORMATS["r1715"], store_format=False)
    cpm80.FileSystem(image).write("program.com", pathlib.Path(program).read_bytes())

    typed = " ".join(["program", *arguments]).encode() + b"\n" + sys.stdin.buffer.read()
    machine = Machine(image, typed.replace(b"\n", b"\r"))
    try:
        machine.run()
    except WarmBoot:
        # The command processor starts a new line before it runs a program.
        sys.stdout.buffer.write(machine.printed.removeprefix(b"\r\n").replace(b"\r\n", b"\n"))


main()
