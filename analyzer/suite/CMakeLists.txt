flamewright_library(fw_suite PUBLIC fw_measure PRIVATE fw_formats fw_settings PkgConfig::RE2)
flamewright_embed(fw_suite harnesses/flamewright_pytest.py)
