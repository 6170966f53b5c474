"""How good a rule list is: validation, alarm figures, dead sensors, differences and rivals."""
