import json
import os
import pathlib
import subprocess

SOURCE = pathlib.Path(__file__).resolve().parents[2]


def program(arguments):
    """What the program prints for a command line."""
    return subprocess.run([os.environ["COLLSIM_PROGRAM"], *arguments.split()], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def program_rows(arguments):
    rows = json.loads(program(arguments + " --format json"))["results"]
    assert rows
    return rows
