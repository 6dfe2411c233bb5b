"""Other platforms' files: every answer is read, or named as left out."""

import csv
import io
import json
import random
import re

import pandas as pd
import pytest
from PIL import Image

from imaganation.errors import InputError
from imaganation.labels.people.ballots import Ballot, screen
from imaganation.labels.people.formats import read_ballots
from imaganation.labels.people.formats.columns import parse_columns
from tests.people.support import SKIN, task, write_rows
from tests.provenance.support import cli

TURK = "HITId,AssignmentId,WorkerId,AssignmentStatus"
BOTH = {("ann", "a.png", "long"), ("ann", "b.png", "short")}
BOTH |= {("bo", "a.png", "short"), ("bo", "b.png", "short")}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def zooniverse(rater, image, value):
    notes = [{"task": "T0", "task_label": "How long is the hair?", "value": value}]
    return [rater, json.dumps(notes), json.dumps({"7": {"retired": None, "Filename": image}})]


QUALTRICS = as_csv(
    [
        ["Status", "Finished", "ResponseId", "Q1", "Q2", "Q1_Page Submit", "PROLIFIC_PID"],
        ["Type", "Finished", "Response ID", "Hair? - a.png", "Hair? - b.png", "Time a.png", "PID"],
        [json.dumps({"ImportId": name}) for name in "abcdefg"],
        ["IP Address", "True", "R_1", "long", "short", "2.5", "ann"],
        ["0", "1", "R_2", "short", "short", "3.5", "bo"],
        ["Survey Preview", "True", "R_3", "long", "long", "", ""],
        ["IP Address", "False", "R_4", "long", "", "", "cy"],
    ]
)
# A file that holds BOTH, with the options that it needs and what it must leave out.
FILES = {
    "NA under Reject": (
        f"""{TURK},Input.image,Answer.hair,Answer.comment,Approve,Reject
        1,1,ann,Approved,a.png,long,NA,NA,NA
        1,2,bo,Approved,a.png,short,NA,NA,NA
        2,3,ann,Approved,b.png,short,thanks,NA,NA
        2,4,bo,Approved,b.png,short,NA,NA,NA
        2,5,cy,Submitted,b.png,long,NA,NA,too fast""",
        [],
        "1 (field not read: comment); 1 (rejected)",
    ),
    "a link that all tasks share": (
        f"""{TURK},Input.help,Input.one,Input.two,Answer.one,Answer.two
        1,1,ann,Approved,https://example.org/help,a.png,b.png,long,short
        2,2,bo,Approved,https://example.org/help,b.png,a.png,short,short""",
        [],
        "",
    ),
    "a chosen input": (
        f"""{TURK},Input.example,Input.face,Answer.hair
        1,1,ann,Approved,x.png,a.png,long
        1,2,bo,Approved,x.png,a.png,short
        2,3,ann,Approved,x.png,b.png,short
        2,4,bo,Approved,x.png,b.png,short""",
        ["image=Input.face"],
        "",
    ),
    "Toloka": (
        """INPUT:image|OUTPUT:hair|GOLDEN:hair|ASSIGNMENT:assignment_id|ASSIGNMENT:worker_id|\
        ASSIGNMENT:status
        a.png|long||1|ann|APPROVED
        b.png|short||1|ann|APPROVED
        g.png|long|long|1|ann|APPROVED
        ||||
        a.png|short||2|bo|SUBMITTED
        b.png|short||2|bo|SUBMITTED
        a.png|short||3|cy|REJECTED
        a.png|short||4|di|APPROVED
        g.png|short|long|4|di|APPROVED""".replace("|", "\t").replace("        ", ""),
        [],
        "1 (gold check); 2 (rater failed gold); 1 (rejected)",
    ),
    "Toloka, with a time of rejection or a verdict": (
        """INPUT:image|OUTPUT:hair|ASSIGNMENT:worker_id|ASSIGNMENT:rejected|ACCEPT:verdict
        a.png|long|ann||+
        b.png|short|ann||+
        a.png|short|bo||
        b.png|short|bo||
        a.png|short|cy|2031-01-02T09:00:00|
        a.png|short|di||-""".replace("|", "\t").replace("        ", ""),
        [],
        "2 (rejected)",
    ),
    "Appen": (
        """_unit_id,_golden,_tainted,_worker_id,hair,hair_gold,image_url,source
        1,false,false,ann,long,,a.png,x
        1,false,false,bo,short,,a.png,x
        1,false,true,cy,long,,a.png,x
        2,false,false,ann,short,,b.png,y
        2,false,false,bo,short,,b.png,y
        3,true,false,bo,long,long,g.png,y""",
        [],
        "6 (field not read: source); 1 (gold check); 1 (rejected)",
    ),
    "Qualtrics": (
        QUALTRICS,
        [],
        "2 (field not read: q1_page_submit); 2 (preview, test or spam); 1 (unfinished)",
    ),
    "Google Forms": (
        """Timestamp,Email Address,How long is the hair? [a.png],How long is the hair? [b.png],Age
        2026/01/05 10:00:00 AM CET,ann,long,short,30
        2026/01/05 10:00:00 AM CET,bo,short,short,""",
        [],
        "1 (field not read: age)",
    ),
    "a column an image": ("Who,a.png,b.png\nann,long,short\nbo,short,short", ["rater=Who"], ""),
    "a column a rater": (
        "file,Ann,Bo,Cy\na.png,long,short,\nb.png,short,short,NA",
        ["answer=Ann", "answer=bo", "answer=C*"],
        "2 (left blank)",
    ),
    "other headings": (
        "Who,What,Said\n(id),(file),(choice)\n" + as_csv(sorted(BOTH)),
        ["rater=who", "image=What", "answer=SAID"],
        "1 (row of units)",
    ),
    "no header": (as_csv(sorted(BOTH)).replace(",", "\t"), ["rater=1", "image=2", "answer=3"], ""),
    "Zooniverse": (
        as_csv(
            [
                ["user_name", "annotations", "subject_data"],
                *(zooniverse(*vote) for vote in sorted(BOTH)),
                zooniverse("cy", "a.png", [{"x": 1, "y": 2}]),
            ]
        ),
        [],
        "1 (not one choice: T0)",
    ),
    "an imported label, where raters differ": (
        """annotation_id,annotator,id,image,label,hair
        1,ann@,1,a.png,short,long
        2,bo@,1,a.png,short,short
        3,ann@,2,b.png,long,short
        4,bo@,2,b.png,long,short""",
        [],
        "4 (field not read: label)",
    ),
}


def votes_in(*files, columns=None):
    ballots = [ballot for found in read_ballots(files, (), columns) for ballot in found]
    return {
        (rater.rstrip("@"), image, answer)
        for rater, paper in screen(ballots, 1).answers.items()
        for (_, image), answer in paper.items()
        if answer != "NA"
    }


@pytest.fixture
def save(tmp_path):
    def write(content, name="votes.csv"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("title", ["", "\ufeffOur votes\n\n"])
def test_each_vote_has_its_rater_and_the_rest_is_named(name, title, save, cli, tmp_path):
    text, pairs, left_out = FILES[name]
    file = save(("" if name == "no header" else title) + text)
    assert votes_in(file, columns=parse_columns(pairs)) == BOTH
    options = [f"--column={pair}" for pair in pairs]
    line = cli("votes", file, *options, "--out", tmp_path / "out.csv").output.splitlines()[0]
    assert re.fullmatch(r".*: 4 of \d+ answers are votes.(?: Left out: (.*)\.)?", line)[1] == (
        left_out or None
    )


@pytest.mark.parametrize(
    ("header", "tick", "none", "yes", "no"),
    [
        ("Answer.pic1.on,Answer.pic2.on,Answer.pic3.on", "true", "false", "on", "off"),
        ("Answer.pic1.hat,Answer.pic2.hat,Answer.pic3.hat", "TRUE", "", "hat", "not hat"),
        ("Answer.pic1,Answer.pic2,Answer.pic3", "on", "", "on", "off"),
        ("Answer.hat1,Answer.hat2", "on", "", "on", "off"),
    ],
)
def test_an_unticked_checkbox_is_a_vote(header, tick, none, yes, no, save, merged):
    rows = [
        ",".join([f"1,{n},w{n},Approved,a.png,b.png,c.png", *cells[: header.count(",") + 1]])
        for n in range(5)
        for cells in [[tick, none if n else tick, none]]
    ]
    file = save("\n".join([f"{TURK},Input.pic1,Input.pic2,Input.pic3,{header}", *rows]))
    assert merged(file) == {"a.png": (yes, 5), "b.png": (no, 5), "c.png": (no, 5)}


def test_a_name_and_an_address_are_one_image_and_two_folders_are_two(save):
    header = f"{TURK},Input.name1,Input.url1,Input.name2,Input.url2,Answer.hair1,Answer.hair2"
    file = save(
        f"{header}\n1,1,w,Approved,1.png,https://x/a/1.png,1.png,https://x/b/1.png,long,short"
    )
    assert votes_in(file) == {
        ("w", "https://x/a/1.png", "long"),
        ("w", "https://x/b/1.png", "short"),
    }


def test_an_input_that_shares_an_answers_name_is_not_the_image(rating):
    rating.questions["skin"] = SKIN
    image = rating.plan().batches[0].images[0]
    header = ["WorkerId", "Input.image", "Input.hair", "Answer.hair", "Answer.skin", "Answer.mood"]
    write_rows(rating.votes / "v.csv", [header, ["w", image, "How long?", "long", "white", "ok"]])
    assert rating.collect()[["question", "answer"]].values.tolist() == [
        ["hair", "long"],
        ["skin", "white"],
    ]
    assert rating.summary["left_out"] == {"field not read": 1}
    assert "1 entries in the vote files" in rating.summary["advice"]


def test_a_forms_headings_name_the_questions_and_two_responses_can_share_a_second(rating):
    rating.questions["skin"] = SKIN
    image = rating.plan().batches[0].images[0]
    header = ["Zeitstempel", f"How long is the hair? [{image}.png]", f"skin [{image}.png]"]
    for name, count in ("early.csv", 1), ("late.csv", 2):
        write_rows(
            rating.votes / name, [header, *[["05.01.2026 10:00:00", "long", "white"]] * count]
        )
    assert sorted(rating.collect()["question"]) == ["hair", "hair", "skin", "skin"]


@pytest.mark.parametrize(
    ("second", "raters"),
    [
        pytest.param(task(2, "b.png", (6, 1, 20, "x")), 1, id="the next project"),
        pytest.param(task(2, "b.png", (5, 1, 20, "x")), 2, id="an annotation's id twice"),
        pytest.param(task(1, "b.png", (6, 1, 20, "x")), 2, id="a task's id twice"),
        pytest.param(task(2, "b.png", (6, 1, 3, "x")), 2, id="ids against the clock"),
        pytest.param(task(2, "a.png", (6, 1, 20, "x")), 2, id="a colleague's copy of the tasks"),
        pytest.param(task(1, "a.png", (5, {"id": 1, "email": "a@b"}, 10, "x")), 1, id="by address"),
    ],
)
def test_user_1_is_one_rater_wherever_one_installation_can_have_made_both(second, raters, save):
    files = save([task(1, "a.png", (5, 1, 10, "x"))], "1.json"), save([second], "2.json")
    for order in files, files[::-1]:
        assert len({rater for rater, _, _ in votes_in(*order)}) == raters


@pytest.mark.parametrize("seed", range(20))
def test_users_of_one_installation_keep_their_votes_in_any_order_of_work(seed, save):
    chance = random.Random(seed)
    work = [(user, image) for user in (1, 2, 3) for image in range(9) if chance.random() < 0.7]
    chance.shuffle(work)
    notes = [(image, (n, user, n, chance.choice("xy"))) for n, (user, image) in enumerate(work)]
    files = [
        save(
            [
                task(image, f"{image}.png", *(n for i, n in notes[:until] if i == image))
                for image in range(project, 9, 3)
            ],
            f"{chance.random()}.json",
        )
        for project in range(3)
        for until in (chance.randrange(len(work)), None)
    ]
    expected = {(f"label-studio-user-{n[1]}", f"{image}.png", n[3]) for image, n in notes}
    assert votes_in(*sorted(files)) == expected


def test_completions_from_before_version_1_are_read(save, merged):
    tasks = [task(n, f"{n}.png", (n, None, n, "x"), key="completions") for n in (1, 2)]
    tasks[1]["completions"][0]["skipped"] = True
    assert merged(save(tasks)) == {"1.png": ("x", 1)}


def test_two_uploads_of_one_name_stay_apart_and_a_study_asks_which_is_which(rating, save, merged):
    names = ["0a1b2c3d-1.png", "9f8e7d6c-1.png"]
    tasks = [task(n, f"/data/upload/1/{names[n]}", (n, 1, n, "long")) for n in (0, 1)]
    files = save(tasks[:1], "early.json"), save(tasks, "late.json")
    assert merged(*files) == dict.fromkeys(names, ("long", 1))
    rating.plan()
    (rating.votes / "images").mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(rating.votes / "images" / "1.png")
    save(tasks, "votes/late.json")
    with pytest.raises(InputError, match=r"two uploads are named 1\.png"):
        rating.collect()


def test_a_study_keeps_the_columns_of_a_file_and_of_its_next_export(rating, cli, monkeypatch):
    monkeypatch.chdir(rating.folder)
    first, second = rating.plan().batches[0].images[:2]
    rows = [["annotation_id", "annotator", "image", "hair", "label"]]
    rows += [[1, 1, first, "long", "short"], [2, 1, second, "short", "long"]]
    write_rows(rating.votes / "v.csv", rows)
    with pytest.raises(InputError, match=r"which of hair, label.*import-votes FILE"):
        rating.collect()
    assert "fits none of" in cli("import-votes", "votes/v.csv", "--column", "answer=x").output
    assert cli("import-votes", "votes/v.csv", "--column", "answer=hair").exit_code == 0
    assert len(rating.collect()) == 2 and rating.labels == {first: "long", second: "short"}
    write_rows(rating.folder / "v.csv", [*rows, [3, 2, first, "long", "short"]])
    for _ in range(2):
        assert cli("import-votes", "v.csv").exit_code == 0
        assert len(rating.collect()) == 3


def test_projects_and_batches_that_nobody_has_rated_are_no_votes(rating, save):
    image = rating.plan().batches[0].images[0]
    write_rows(rating.votes / "v.csv", [["image", "rater", "answer"], [image, "a", "long"]])
    for number, content in enumerate(
        [
            [],
            [task(1, "a.png")],
            [{"image": "a.png", "id": 1, "annotator": None, "annotation_id": None}],
            "annotation_id,annotator,created_at,lead_time,updated_at",
            "HITId,AssignmentId,WorkerId,Turkle.Username",
        ]
    ):
        save(content, f"votes/{number}.txt")
    assert len(rating.collect()) == 1


BOX = task(1, "a.png", (1, 1, 1, "x"))
BOX["annotations"][0]["result"] = [{"type": "rectanglelabels", "value": {"x": 1}}]


@pytest.mark.parametrize(
    ("content", "pairs", "message"),
    [
        ([BOX], [], "Label Studio export of regions or text (rectanglelabels)"),
        ('annotation_id,annotator,image,box\n1,1,a.png,"[{""x"": 1}]"', [], "<Choices>"),
        ('{"source-ref": "s3://b/a.png", "hair": 0}\n' * 2, [], "SageMaker Ground Truth"),
        ({"answers": [{"answerContent": {}, "workerId": "w"}]}, [], "SageMaker Ground Truth"),
        ([{"id": 1, "image": "a.png", "rater": "r", "answer": "x"}], [], "as a CSV table"),
        ("_unit_id,hair,hair:confidence\n1,long,1", [], "Appen's aggregated report"),
        ("INPUT:image\tOUTPUT:hair\na.png\tlong", [], "Toloka file with no"),
        (QUALTRICS.replace(".png", ""), [], "Qualtrics export in which no question"),
        (
            as_csv([["user_name", "annotations", "subject_data"], zooniverse("r", "a.png", [{}])]),
            [],
            "Zooniverse export of drawings",
        ),
        ("W1\ta.png\t1\nW2\ta.png\t0", [], "With no header, give their numbers"),
        ("image,hair,skin\na.png,long,white", [], "no column named rater"),
        (
            "image,rater,answer\na.png,r,x",
            ["image=1", "rater=2", "answer=3"],
            "line 1: this line looks like a header",
        ),
        ("Timestamp,Hair?,Hair?,Hair?,Age?,Age?\n1,a,b,c,d,e", [], "appears twice"),
        ("a,b,c\n1,2,3", ["image=*", "rater=b"], "only one column can be the image"),
    ],
    ids=lambda value: "",
)
def test_what_cannot_be_read_is_named_with_the_way_on(content, pairs, message, save, cli, tmp_path):
    options = [f"--column={pair}" for pair in pairs]
    result = cli("votes", save(content), *options, "--out", tmp_path / "out.csv")
    assert result.exit_code == 1 and "votes.csv" in result.output and message in result.output


@pytest.mark.parametrize("seed", range(30))
def test_screening_gives_every_ballot_one_fate_and_every_vote_one_ballot(seed):
    chance = random.Random(seed)
    ballots = [
        Ballot(
            str(number),
            chance.choice("abcd"),
            image := chance.choice("123456"),
            chance.choice(["x", "x", "x", "y", ""]),
            gold="x" * (image == "1"),
            counts=image != "1",
            edited=chance.choice(["", "", "later"]),
            assignment=str(chance.randrange(12)),
            rejected=chance.random() < 0.03,
            finished=chance.random() < 0.9,
        )
        for number in range(60)
    ]
    screened = screen(ballots, 0.5)
    assert sorted(int(ballot.where) for ballot in screened.ballots) == list(range(60))
    assert sorted((b.rater, b.image) for b in screened.ballots if not b.left_out) == sorted(
        (rater, image) for rater, paper in screened.answers.items() for _, image in paper
    )


def test_anonymous_responses_are_different_raters(save, merged):
    rows = "".join(f"{n},1/5/26 10:0{n}:00,anonymous,long\n" for n in range(3))
    assert merged(save(f"ID,Start time,Email,My face.png\n{rows}")) == {"My face.png": ("long", 3)}


def test_a_rating_is_the_answer_unless_it_stands_beside_a_choice(save, merged):
    rated = task(1, "a.png", (1, 1, 1, "long"))
    results = rated["annotations"][0]["result"]
    results.append({"from_name": "sure", "type": "rating", "value": {"rating": 4}})
    assert merged(save([rated])) == {"a.png": ("long", 1)}
    del results[0]
    assert merged(save([rated])) == {"a.png": ("4", 1)}


def test_a_form_that_asks_the_same_of_every_picture_is_read_by_position(tmp_path):
    rows = ["Timestamp,Who?,Who?,Who?", "1/2/2031 9:00,man,woman,woman", "1/2/2031 9:04,man,woman,"]
    (tmp_path / "form.csv").write_text("\n".join(rows))
    cli("votes", tmp_path / "form.csv", "--out", tmp_path / "merged.csv")
    merged = pd.read_csv(tmp_path / "merged.csv")[["image", "label", "votes"]].to_numpy().tolist()
    assert merged == [["picture 1", "man", 2], ["picture 2", "woman", 2], ["picture 3", "woman", 1]]
