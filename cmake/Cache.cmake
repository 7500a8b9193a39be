# The folder that all checkouts and builds share.

if(DEFINED ENV{XDG_CACHE_HOME})
  set(user_cache $ENV{XDG_CACHE_HOME})
else()
  set(user_cache $ENV{HOME}/.cache)
endif()
set(ONNX_SURGEON_CACHE ${user_cache}/onnx-surgeon CACHE PATH
  "Where downloads and ONNX's builds are kept")

function(surgeon_run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(failed)
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "Preparing a dependency failed:\n${command}\n${log}")
  endif()
endfunction()
