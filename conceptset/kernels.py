"""Loops that numba compiles on first use, and later reads from its cache.

To read its own cache, numba imports all that it compiles with, and scipy: a third of a second.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache, and without the interpreter's lock."""

    def compiled(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return cast(Function, dispatcher)

    return compiled


class _MachineCode(CompileResultCacheImpl):
    def reduce(self, cres: Any) -> tuple[Any, ...]:
        # Only a callee that prints or handles Python objects needs its module.
        *code, _modules_of_callees = super().reduce(cres)
        return *code, ()


class _Cache(FunctionCache):
    _impl_class = _MachineCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)
