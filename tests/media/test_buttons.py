import pytest
from hypothesis import given
from hypothesis import strategies as st

from locans.errors import InputError
from locans.media.buttons import Box, Button, Layout, format_buttons, read_buttons, write_buttons

LAYOUT = Layout((Button("start", Box(10, 20, 30, 40)), Button("1", Box(50, 20, 30, 40))), "a.jpg", (640, 480))


def read(folder, text):
    (folder / "buttons.csv").write_text(text)
    return read_buttons(folder / "buttons.csv")


@pytest.mark.parametrize(
    "text",
    [
        "start,10,20,30,40,a.jpg,640,480\n1,50,20,30,40,a.jpg,640,480",
        "\ufeffstart;10,0;20;30;40;a.jpg;640;480\r\n;;;\r\n1;50;20;30;40;a.jpg;640;480;\r\n",
        "My oven\nName,X,Y,Width,Height,Image,Image W,Image H\n"
        "start,10,20,30,40,a.jpg,640,480\n1,50,20,30,40,a.jpg,640,480",
        "start,10,20,30,40,a.jpg,640,480\n1\0,50,20,30,40",
        "image,image_w,image_h,w,h,x,y,name\na.jpg,640,480,30,40,10,20,start\na.jpg,640,480,30,40,50,20,1",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [LAYOUT]


def test_each_picture_has_its_own_layout(tmp_path):
    layouts = read(tmp_path, "a,1,1,5,5,x.jpg,99,99\na,2,2,5,5,y.jpg,99,99\nb,3,3,5,5,x.jpg,99,99")
    assert [(layout.image, len(layout.buttons)) for layout in layouts] == [("x.jpg", 2), ("y.jpg", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,10,20,30", "line 1, needs a number for h"),
        ("start,0.1,0.2,0.05,0.05", "in pixels"),
        ("start;1.200;20;30;40", "thousands"),
        ("start,700,20,30,40,a.jpg,640,480", "outside"),
        (",1,2,3,4", "name"),
        ("name,x,y,w,h", "no buttons"),
        ("".join(f"k{n},1,1,5,5\n" for n in range(201)), "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_name_is_never_a_formula():
    assert format_buttons(Layout((Button("=1+1", Box(1, 1, 2, 2)),))).startswith("'=1+1,")


NAMES = st.text("ab1+-='\",;é#@", min_size=1, max_size=6)
BOXES = st.builds(Box, *[st.integers(1, 400)] * 4)


@given(buttons=st.lists(st.builds(Button, NAMES, BOXES), min_size=1, unique=True))
def test_what_is_written_is_read_back(tmp_path_factory, buttons):
    write_buttons(
        path := tmp_path_factory.getbasetemp() / "b.csv",
        layout := Layout(tuple(buttons), "a.jpg", (640, 480)),
    )
    assert read_buttons(path) == [layout]
