"""A small data set in NExT-QA's and NExT-GQA's layouts, about a bundled example."""

import json
import shutil

from locans.resources import shipped

OPTIONS = "a dog,a parrot,a rabbit,a cow,a fish"
NEXTQA = f"""video,frame_count,width,height,question,answer,qid,type,a0,a1,a2,a3,a4
101,480,640,360,which animal is lying on the floor,0,0,DO,{OPTIONS}
101,480,640,360,which animal is in the cartoon,2,1,DO,{OPTIONS}
101,480,640,360,which animal has a beak,4,2,TP,{OPTIONS}
"""
NEXTGQA = f"""video_id,frame_count,width,height,question,answer,qid,type,a0,a1,a2,a3,a4
101,480,640,360,which animal is lying on the floor,a dog,0,DO,{OPTIONS}
101,480,640,360,which animal is in the cartoon,a rabbit,1,DO,{OPTIONS}
"""
BOUNDARIES = {"101": {"duration": 20, "location": {"0": [[13, 17]], "1": [[-0.5, 2], [18, 20.4]]}}}


def write_nextqa(folder):
    """The third question's answer and the second's boundaries are wrong on purpose."""
    for name in ("nextqa", "nextgqa", "videos/0001"):
        (folder / name).mkdir(parents=True)
    (folder / "nextqa" / "val.csv").write_text(NEXTQA)
    (folder / "nextgqa" / "val.csv").write_text(NEXTGQA)
    (folder / "nextgqa" / "gsub_val.json").write_text(json.dumps(BOUNDARIES))
    (folder / "map_vid_vidorID.json").write_text('{"101": "0001/animals"}')
    shutil.copy(shipped("assets") / "ask" / "animals.mp4", folder / "videos" / "0001")
    return folder
