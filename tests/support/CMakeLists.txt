flamewright_library(test_support PUBLIC fw_model GTest::gmock PCH pch_tests)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PRIVATE FLAMEWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
