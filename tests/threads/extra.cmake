set_property(TEST threads APPEND PROPERTY ENVIRONMENT
  "TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_LIST_DIR}/suppressions.txt")
