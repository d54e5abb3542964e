"""The figures that the papers print, by catalogue name. None of them is measured here.

DRML: Harandi, Salzmann & Hartley, ICML 2017. Set-to-set: Gao, Wu & Jia, 2018.
"""

DIMENSIONS = (25, 150, 500, 1000)

#: DRML's Table 1: AUC on ASLAN at each of DIMENSIONS.
ASLAN_BY_DIMENSION = {
    "nca": (0.594, 0.586, 0.584, 0.584),
    "itml": (0.575, 0.579, 0.569, 0.571),
    "ldml": (0.602, 0.598, 0.611, 0.609),
    "lmnn": (0.587, 0.591, 0.585, 0.583),
    "kissme": (0.574, 0.522, 0.504, 0.501),
    "gmml": (0.570, 0.554, 0.543, 0.539),
    "drml": (0.630, 0.627, 0.621, 0.617),
}

#: DRML's Table 2, by the `geometry` setting: its name there, and AUC at each of DIMENSIONS.
ASLAN_BY_GEOMETRY = {
    "euclidean-factor": ("Euc-LLᵀ", (0.597, 0.600, 0.599, 0.601)),
    "quotient-factor": ("Rim-LLᵀ", (0.625, 0.601, 0.602, 0.608)),
    "diagonal": ("Rim-VDVᵀ", (0.622, 0.624, 0.615, 0.610)),
    "quotient": ("WMWᵀ", (0.630, 0.627, 0.621, 0.617)),
}

#: DRML's §6.1: accuracy on ASLAN's HoG features, learned jointly and with W fixed by PCA.
ASLAN_JOINT, ASLAN_FIXED = 58.3, 57.4

#: DRML's Table 3, HoG features: accuracy, AUC.
ASLAN = {
    "euclidean": "54.2, 0.56",
    "nca": "56.6, 0.59",
    "itml": "55.6, 0.58",
    "ldml": "57.3, 0.61",
    "lmnn": "55.9, 0.59",
    "kissme": "55.2, 0.58",
    "gmml": "55.6, 0.57",
    "drml": "58.3, 0.63",
    "kdrml": "59.7, 0.64",
}

#: DRML's Table 4: ranks 1, 5, 10 and 20. Its linear kLFDA stands beside LFDA.
ILIDS = {
    "nca": "27.9, 52.0, 65.5, 80.7",
    "lfda": "32.3, 57.2, 70.0, 83.9",
    "klfda": "36.5, 64.1, 76.5, 88.5",
    "itml": "29.5, 50.3, 62.6, 76.4",
    "ldml": "27.8, 53.2, 67.0, 82.5",
    "lmnn": "32.6, 56.2, 68.9, 83.0",
    "kissme": "28.0, 54.2, 67.9, 81.6",
    "gmml": "31.1, 55.6, 68.5, 82.9",
    "drml": "32.0, 57.6, 71.6, 85.7",
    "kdrml": "39.2, 65.5, 77.6, 89.5",
}

#: DRML's Table 5: accuracy, AUC, EER. Its plain baseline stands beside Euclidean.
YOUTUBE_FACES = {
    "euclidean": "65.4, 0.698, 0.360",
    "nca": "63.3, 0.794, 0.284",
    "itml": "62.8, 0.715, 0.346",
    "ldml": "59.7, 0.631, 0.411",
    "lmnn": "57.8, 0.763, 0.306",
    "kissme": "67.5, 0.778, 0.301",
    "gmml": "67.7, 0.738, 0.328",
    "kdrml": "71.9, 0.798, 0.277",
}

#: Set-to-set's Table 1: accuracy. Its RSR-ML stands beside RSR.
SPD = {
    "eth80": {
        "aim": "85.0",
        "log-euclidean": "93.0",
        "aim-dr": "96.0",
        "cdl": "94.5",
        "rsr": "94.8",
        "leml": "95.5",
        "set-to-set": "97.5",
    },
    "msr_action3d": {
        "aim": "84.7",
        "stein": "83.5",
        "log-euclidean": "84.7",
        "aim-dr": "93.1",
        "stein-dr": "94.6",
        "cdl": "95.4",
        "rsr": "95.0",
        "leml": "92.3",
        "alpha-cml": "92.7",
        "set-to-set": "95.8",
    },
}

#: Set-to-set's §3.2: p and m.
SPD_SHAPES = {
    "eth80": {"n_components": 10, "n_manifolds": 20},
    "msr_action3d": {"n_components": 8, "n_manifolds": 15},
}
