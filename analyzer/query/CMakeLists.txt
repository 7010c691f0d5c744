find_package(Boost REQUIRED)
flamewright_library(fw_query PUBLIC fw_model PRIVATE Boost::headers PkgConfig::RE2)
