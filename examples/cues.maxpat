{
  "patcher": {
    "fileversion": 1,
    "appversion": {"major": 8, "minor": 0, "revision": 0, "architecture": "x64", "modernui": 1},
    "rect": [100, 100, 540, 240],
    "boxes": [
      {"box": {"id": "obj-1", "maxclass": "comment", "numinlets": 1, "numoutlets": 0, "patching_rect": [20, 10, 480, 20], "text": "Receives the cues of pure-data.toml: spark, swell and shimmer."}},
      {"box": {"id": "obj-2", "maxclass": "newobj", "numinlets": 1, "numoutlets": 1, "patching_rect": [20, 50, 110, 22], "text": "udpreceive 9000", "outlettype": [""]}},
      {"box": {"id": "obj-3", "maxclass": "newobj", "numinlets": 4, "numoutlets": 4, "patching_rect": [20, 90, 300, 22], "text": "route /spark /swell /shimmer", "outlettype": ["", "", "", ""]}},
      {"box": {"id": "obj-4", "maxclass": "button", "numinlets": 1, "numoutlets": 1, "patching_rect": [20, 140, 40, 40], "outlettype": ["bang"]}},
      {"box": {"id": "obj-5", "maxclass": "flonum", "numinlets": 1, "numoutlets": 2, "patching_rect": [114, 140, 60, 22], "outlettype": ["", "bang"]}},
      {"box": {"id": "obj-6", "maxclass": "toggle", "numinlets": 1, "numoutlets": 1, "patching_rect": [208, 140, 40, 40], "outlettype": ["int"]}}
    ],
    "lines": [
      {"patchline": {"source": ["obj-2", 0], "destination": ["obj-3", 0]}},
      {"patchline": {"source": ["obj-3", 0], "destination": ["obj-4", 0]}},
      {"patchline": {"source": ["obj-3", 1], "destination": ["obj-5", 0]}},
      {"patchline": {"source": ["obj-3", 2], "destination": ["obj-6", 0]}}
    ]
  }
}
