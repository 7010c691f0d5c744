flamewright_test(model_test LINKS fw_model)
