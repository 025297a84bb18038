# Stands where CANN's kernel build rules do, because host-only projects include them too. There is no kernel compiler.

foreach(_ascend_fake_rule ascendc_library ascendc_fatbin_library)
  function(${_ascend_fake_rule} target)
    message(FATAL_ERROR "ascend_fake has no kernel compiler, so it cannot build '${target}'. "
                        "In a test build, leave that target out and define its kernels with DefineKernel or Enqueue.")
  endfunction()
endforeach()
unset(_ascend_fake_rule)
