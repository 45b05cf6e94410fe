"""numba compilers that optimise a Python-facing function and all that it calls once, as a whole.

numba optimises each function, with its callees, and makes machine code of it. A rule would so be
compiled again at every level above it, which doubles the wait on first use.
"""

import gc
from typing import Any

from llvmlite.binding import Linkage, parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Part(JITCodeLibrary):
    """The code of an `@kernel`, which is only linked into its callers."""

    _final_module: Any  # What numba makes machine code of.
    _shared_module: Any  # What it links into callers.

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        self._shared_module = code = self._final_module
        _relink(code, Linkage.external, Linkage.linkonce_odr)
        # numba still needs somewhere to store each function's environment.
        variables = [each for each in code.global_variables if each.linkage == Linkage.common]
        self._final_module = parse_assembly("\n".join(map(str, variables)))


class _Whole(JITCodeLibrary):
    """The code of an `@entry`, with all its callees."""

    def _optimize_final_module(self) -> None:
        # Once LLVM knows all the callers of a function, it inlines one that has only one. It may
        # also change the signature, so the name must be private: numba links even internal ones.
        _relink(self._final_module, Linkage.linkonce_odr, Linkage.private)
        super()._optimize_final_module()


class KernelCompiler(Compiler):
    library_class: type[JITCodeLibrary] = _Part

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class EntryCompiler(KernelCompiler):
    library_class = _Whole

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # Walking numba's objects again and again would add a tenth to the wait.
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def _relink(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if function.linkage == old and not function.is_declaration:
            function.linkage = new
