find_package(Boost REQUIRED)
flamewright_library(fw_diff PUBLIC fw_query PRIVATE Boost::headers PkgConfig::RE2)
set_source_files_properties(statistics.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
