"""DRML and kDRML (Harandi, Salzmann & Hartley 2017)."""
