"""Loads the source code of a kernel as a module, whose machine code Numba caches between runs."""

import hashlib
import os
import stat
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import ModuleType

from ssnm_sql.kernel.program import Program


def load_kernel(program: Program) -> ModuleType:
    """Return the kernel of `program`. Its functions are compiled, or read from the cache, on first use."""
    return _load_module(program.source, _load_module(program.routines_source, None))


def _load_module(source: str, base: ModuleType | None) -> ModuleType:
    """Return the module that `source` defines, in which the public names of `base` are predefined."""
    from llvmlite.binding import get_host_cpu_features

    # Machines with different processors may share a home directory, and must not share machine code.
    digest = hashlib.sha256(f"{get_host_cpu_features().flatten()}{base and base.__name__}{source}".encode()).hexdigest()
    name = f"ssnm_kernel_{digest[:32]}"
    if name not in sys.modules:
        module = ModuleType(name)
        vars(module).update({key: value for key, value in vars(base or module).items() if not key.startswith("_")})
        if path := _store_source(name, source):
            module.__file__ = str(path)
        # Numba needs the file only to locate its cache. The code that runs is always `source`.
        exec(compile(source, str(path or name), "exec"), vars(module))
        sys.modules.setdefault(name, module)
    return sys.modules[name]


def _store_source(name: str, source: str) -> Path | None:
    """Return the file of `source` in the user's cache directory, or None if that is not writable and private."""
    try:
        directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ssnm-sql"
        directory.mkdir(mode=stat.S_IRWXU, parents=True, exist_ok=True)
        status = directory.stat()
        # Numba unpickles its cache, so anybody who can write to it can run code as this user.
        if os.name == "posix" and (status.st_uid != os.getuid() or stat.S_IMODE(status.st_mode) != stat.S_IRWXU):
            return None
        path = directory / f"{name}.py"
        with NamedTemporaryFile("w", encoding="utf-8", dir=directory, delete=False) as file:
            file.write(source)
        # Numba invalidates its cache when the modification time changes.
        os.utime(file.name, (0, 0))
        return Path(file.name).replace(path)
    except (OSError, RuntimeError):  # RuntimeError: the user has no home directory
        return None
