T: dict[str, float] = {"cuts": 62, "cut_sample": 2048, "usd_cuts": 20}
