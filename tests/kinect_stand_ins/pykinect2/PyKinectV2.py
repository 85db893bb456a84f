from stand_in_kinect import setting

match setting("import_fault"):
    case "struct size":
        raise AssertionError(80)
    case "comtypes":
        raise ImportError("Wrong version")
    case "linux":
        raise SyntaxError("unknown encoding: mbcs")

FrameSourceTypes_Depth = 8
