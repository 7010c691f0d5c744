flamewright_add_folders()
