flamewright_test(formats_test LINKS fw_formats)
