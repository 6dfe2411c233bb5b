"""Following a collection, paying raters, and taking them out."""

import csv
import json
import random
import re
import shutil

import httpx
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from imaganation.cli._collection import widths
from imaganation.config.load import load_config
from imaganation.imageset import read_index
from imaganation.labels.people.collect import wanted_votes
from imaganation.labels.people.page.slots import RaterSlots
from imaganation.stats.blind_width import blind_half_width
from imaganation.steps import make_plan
from tests.people.support import ONE_SLOT, Site, answer_to, task, write_rows


@pytest.fixture(autouse=True)
def in_the_study(rating, monkeypatch):
    monkeypatch.chdir(rating.folder)


def listed(cli):
    return {
        row["rater"]: row for row in csv.DictReader(cli("annotate", "--raters").stdout.splitlines())
    }


def stored(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file()).lower()


def miss(rater, checks):
    while "<img" in rater.text:
        wrong = 'alt="Attention' in rater.text and (checks := checks - 1) >= 0
        rater.send(answer=answer_to(rater.text, attentive=not wrong))
    return rater.send()


def test_one_slip_is_made_up_for_and_two_lose_the_place(rating, cli):
    site = Site(rating, mix=True, raters=3)
    assert rating.progress().places == 3
    for rater, checks in ("Good", 0), ("OneSlip", 1), ("TwoSlips", 2):
        visitor = site.join(rater)
        site.now += 90
        miss(visitor, checks)
    site.join("Gone")
    assert [
        [row[name] for name in ("status", "minutes", "gold_right", "submission", "pay")]
        for row in listed(cli).values()
    ] == [
        ["valid", "1.5", "2", "xGood", "approve"],
        ["valid", "1.5", "3", "xOneSlip", "approve"],
        ["failed gold", "1.5", "0", "xTwoSlips", "review"],
        ["abandoned", "0.0", "0", "xGone", ""],
    ]
    assert cli("raters", "--approve").output == "Good\nOneSlip\n"
    output = cli("raters").output
    assert "24 of 36 votes are in" in output and "needed: 1. " in output and "4 in all" in output


def test_missing_real_faces_that_serve_as_gold_is_no_ground_to_refuse_pay(rating):
    ids = read_index(rating.arms[0].images)["id"][:2]
    site = Site(rating, gold={"hair": dict.fromkeys(ids, "long")})
    rater = site.join("a")
    while "<img" in rater.text:
        rater.send(answer="short")
    rater.send()
    assert [(one.status, one.pay) for one in site.standings()] == [("failed gold", "approve")]


def test_the_width_follows_the_votes_and_not_which_way_they_went(rating):
    [batch] = rating.plan(mix=True, real_images=20, images_per_seed=10, raters=30).batches

    def width(raters, answer):
        rows = [[image, n, answer(image)] for image in batch.images for n in range(raters)]
        write_rows(rating.votes / "v.csv", [["image", "rater", "answer"], *rows])
        [line] = widths(rating.progress(), 0.05)
        return [float(number) for number in re.findall(r"±(\d+\.\d)", line)]

    real = set(read_index(rating.arms[0].images)["sha256"])
    findings = [lambda _: "long", lambda image: "long" if image in real else "short"]
    assert width(3, findings[0]) == width(3, findings[1])
    [none], one, three, all_in = (width(raters, findings[0]) for raters in (0, 1, 3, 30))
    assert one[0] > three[0] > all_in[0] == all_in[1] == none
    # With one seed it is Newcombe's interval.
    low, high = confint_proportions_2indep(10, 20, 15, 30, method="newcomb")
    assert blind_half_width(20, [30], 0.05) == pytest.approx((high - low) / 2)
    assert none == pytest.approx(100 * blind_half_width(20, [10, 10], 0.05), abs=0.05)


@pytest.mark.parametrize("name", ["pilot.db", "old/page.sqlite"])
def test_a_renamed_database_is_listed_and_fills_slots_even_while_the_page_runs(rating, cli, name):
    site = Site(rating, images_per_seed=0)
    site.join("First").rate()
    (rating.votes / "old").mkdir()
    (rating.votes / "page.sqlite").rename(rating.votes / name)
    assert list(listed(cli)) == ["First"] and not (rating.votes / "page.sqlite").exists()
    assert "already taken part" in site.join("first").text
    site.join("second").rate()
    shutil.copy(rating.votes / "page.sqlite", rating.votes / "copy.sqlite")
    assert "The study is full" in site.join("third").text
    assert [row["answers"] for row in listed(cli).values()] == ["6", "6"]
    assert len(rating.collect()) == 8


def test_votes_from_other_platforms_fill_slots_and_a_bad_file_stops_nobody(rating, cli):
    site = Site(rating, images_per_seed=0)
    rows = [[image, "w", "long"] for image in rating.design.batches[0].images]
    write_rows(rating.votes / "v.csv", [["image", "rater", "answer"], *rows])
    write_rows(rating.votes / "bad.csv", [["a", "b"], [1, 2]])
    assert "Thank you" in site.join("a").rate().text and "full" in site.join("b").text
    assert "Not counted: votes/bad.csv" in cli("raters").output and list(listed(cli)) == ["a", "w"]


def test_an_idle_rater_goes_on_if_the_slot_is_free_or_else_gets_another_batch(rating):
    site = Site(rating, images_per_seed=0, real_raters=1, calibration={"real_images": 3})
    slow = site.join("slow")
    site.now += 3600
    assert "Picture 2 of 6" in slow.send(answer=answer_to(slow.text)).text
    site.now += 3600
    site.join("quick").rate()
    assert "Start on other pictures" in slow.send(answer="long").text
    assert len(slow.open(re.search(r'action="([^"]+)"', slow.text)[1], {}).rate().seen) == 5
    assert len(rating.collect()) == 7


@pytest.mark.parametrize("seed", range(8))
def test_however_raters_come_and_go_only_late_work_adds_a_vote(rating, seed):
    site = Site(rating, real_images=1, images_per_seed=1, page={"batches_per_rater": 2})
    slots, chance, seats = site.slots, random.Random(seed), {}
    gold = {image: answer for b in rating.design.batches for image, answer in b.gold.items()}
    late = 0
    for _ in range(250):
        site.now += chance.choice([0] * 12 + [2000])
        if (rater := chance.choice("abcdefg")) not in seats:
            seats |= {rater: slots.seat(token)} if (token := slots.admit(rater, None)) else {}
            continue
        # The page that they act on may have been shown long ago.
        if not (seat := seats[rater]).is_open:
            slots.another(seat)
        elif seat.answered == len(seat.items):
            late += not slots.census.is_active(seat.turn)
            slots.finish(seat)
        else:
            item = seat.items[seat.answered]
            slots.answer(seat, item, gold.get(item.image, "long"))
        seats[rater] = slots.seat(seat.turn.token)
    votes = rating.collect()
    extra = votes["image"].value_counts() - 2
    assert (
        set(wanted_votes(rating.design).values()) == {2} and 0 <= extra.min() <= extra.sum() <= late
    )


def test_a_dropped_rater_frees_the_slot_and_can_be_restored(rating, cli):
    site = Site(rating, **ONE_SLOT)
    site.join("Anna").rate()
    assert "needs a --reason" in cli("raters", "--drop", "anna").output
    assert "Did you mean 'Anna'" in cli("raters", "--drop", "ana", "--reason", "x").output
    assert "still to be paid" in cli("raters", "--drop", "ANNA", "--reason", "=pilot, 1").output
    assert [listed(cli)["Anna"][name] for name in ("status", "note")] == ["dropped", "'=pilot, 1"]
    assert rating.collect().empty and "dropped: 1" in rating.summary["advice"]
    assert "no valid votes" in cli("votes", "votes/page.sqlite", "--out", "out.csv").output
    begun = site.join("bo")
    assert cli("raters", "--drop", "bo", "--reason", "a bot").exit_code == 0
    assert "Your part has ended" in begun.send(answer="long").text
    assert cli("raters", "--restore", "anna").exit_code == 0
    assert len(rating.collect()) == 4 and "full" in site.join("cy").text
    assert "was not dropped" in cli("raters", "--restore", "anna").output


def test_a_withdrawal_erases_the_rater_and_no_import_brings_them_back(rating, cli):
    site, server = Site(rating, images_per_seed=0), rating.folder / "server"
    leaver, _ = site.join("Leaver").rate(), site.join("stayer").rate()
    shutil.copytree(rating.votes, server)
    cli("import-votes", server)
    assert "submission xLeaver" in cli("raters", "--withdraw", "leaver").output
    cli("import-votes", server)
    assert b"leaver" in stored(server) and b"leaver" not in stored(rating.votes)
    assert len(rating.collect()) == 4 and rating.summary["withdrawn"] == 1
    assert sorted(row["status"] for row in listed(cli).values()) == ["valid", "withdrawn"]
    assert "Your part has ended" in leaver.open(leaver.at).text
    assert "already taken part" in site.join("leaver").text
    assert "final" in cli("raters", "--restore", "leaver").output
    assert "Thank you" in site.join("next").rate().text

    shutil.copytree(rating.votes / "archive", server / "archive", dirs_exist_ok=True)
    RaterSlots(rating.rating, server, rating.settings)
    assert b"leaver" not in stored(server)


def test_a_withdrawal_from_another_platform_holds_when_its_users_are_numbered_anew(rating, cli):
    first, second = rating.plan().batches[0].images[:2]
    rating.votes.mkdir()
    ours = [task(1, first, (5, 1, 1, "long"), (6, 2, 2, "short"))]
    (rating.votes / "ours.json").write_text(json.dumps(ours))
    output = cli("raters", "--withdraw", "label-studio-user-1").output
    assert "votes/ours.json is yours to edit" in output
    (rating.votes / "theirs.json").write_text(json.dumps([task(1, second, (5, 1, 9, "long"))]))
    rating.collect()
    assert rating.labels == {first: "short", second: "long"}


def test_handing_out_a_design_leaves_the_study_up_to_date(rating, cli):
    def steps():
        return {step.rule: step for step in make_plan(load_config()).steps.values()}

    image = rating.plan().batches[0].images[0]
    (rating.folder / "photos").mkdir()
    (rating.folder / "photos" / "a.jpg").touch()
    write_rows(rating.votes / "v.csv", [["image", "rater", "answer"], [image, "a", "long"]])
    before = steps()
    shutil.copytree(rating.rating, before["design"].folder)
    assert cli("tasks", "label-studio", "--out", "tasks").exit_code == 0
    with rating.serving() as server:
        assert httpx.get(server.url, trust_env=False).status_code == 200
    assert steps() == before
    rating.plan(raters=3)
    assert len(steps()["collect_votes"].supplied["votes"]) == 2


def test_simulated_raters_are_listed_and_fill_no_slot(rating, cli):
    [batch] = rating.plan(**ONE_SLOT).batches
    rows = [[image, "SIMULATED-1", "long"] for image in batch.images]
    write_rows(rating.votes / "v.csv", [["image", "rater", "answer"], *rows])
    output = cli("raters").output
    assert "0 of 4 votes are in" in output and "needed: 1." in output
    assert "4 (simulated raters)" in output and "simulated-1,valid" in output


def test_a_batch_that_was_answered_in_full_counts_and_is_paid_however_late(rating):
    site = Site(rating, **ONE_SLOT)
    slow = site.join("slow")
    while "<img" in slow.text:
        slow.send(answer=answer_to(slow.text))
    site.now += 86400
    site.join("next").rate()
    assert "You have taken part" in slow.send().text
    assert [(one.status, one.pay) for one in site.standings()] == [("valid", "approve")] * 2


def test_a_restored_rater_does_not_go_on_in_a_slot_that_was_filled(rating, cli):
    site = Site(rating, **ONE_SLOT)
    site.now = 10**6
    first = site.join("first")
    cli("raters", "--drop", "first", "--reason", "a mistake")
    second = site.join("second")
    cli("raters", "--restore", "first")
    assert "Your place has been filled" in first.send(answer="long").text
    second.rate()
    assert set(rating.collect()["image"].value_counts()) == {1}


def test_a_rater_can_go_on_in_another_browser_between_batches(rating):
    site = Site(rating, page={"batches_per_rater": 2})
    done = site.visit().send(consent="on", rater="anna").rate()
    link = re.search(r'href="([^"]+)">your own link', done.text)[1]
    assert "Rate more pictures" in site.visit(link).text
    assert rating.progress().tokens["anna"] in link


def test_a_colleague_is_not_sent_to_prolific_nor_listed_for_pay(rating, cli):
    site = Site(rating, page={"completion_code": "C0DE"})
    assert "C0DE" in site.join("paid").rate().text
    assert not re.search("C0DE|Prolific", site.visit().send(consent="on", rater="ada").rate().text)
    assert cli("raters", "--approve").output == "paid\n"


def test_the_summary_does_not_call_a_collection_done_while_votes_are_out(rating):
    site = Site(rating, **ONE_SLOT)
    rater = site.visit().send(consent="on", rater="ada")
    said = " ".join(rating.progress(lambda: 0).summary)
    assert "0 of 4 votes" in said and "No more" not in said and "Prolific" not in said
    rater.rate()
    assert rating.progress().summary[-1] == "No more raters are needed."


def test_the_live_view_outlasts_a_restart_and_drops_a_rater(rating, cli):
    Site(rating).join("bot").rate()
    with rating.serving() as server:
        first = server.watch
    with rating.serving() as server, httpx.Client(trust_env=False) as client:
        assert server.watch.split("/")[3:] == first.split("/")[3:]
        assert client.post(server.watch, data={"rater": "bot", "reason": "fast"}).status_code == 303
        assert client.post(f"{server.url}watch/x/", data={"rater": "bot"}).status_code == 404
    assert listed(cli)["bot"]["status"] == "dropped"


def test_a_design_of_another_wording_is_not_served(rating, cli):
    rating.plan()
    config = json.loads((rating.folder / "config.yaml").read_text())
    config["questions"]["hair"]["text"] = "Is the hair long?"
    (rating.folder / "config.yaml").write_text(json.dumps(config))
    refused = cli("annotate", "--port", "0")
    assert refused.exit_code == 1 and "'hair' has been reworded" in refused.output


@pytest.mark.parametrize("name", ["dino.rossi", "vit", "clip", "auto", "resnet50"])
def test_whoever_rates_on_the_page_is_a_person(rating, name):
    Site(rating).visit().send(consent="on", rater=name).rate()
    assert set(rating.collect()["source"]) == {"people"}


def test_an_import_is_a_programs_only_if_the_user_says_so(rating, cli):
    [image, *_] = rating.plan().batches[0].images

    def table(rater):
        rows = [["image", "rater", "answer"], [image, rater, "long"]]
        return write_rows(rating.folder / "new" / f"{rater}.csv", rows)

    assert cli("import-votes", table("dino.rossi")).exit_code == 0
    assert "--by program" in cli("import-votes", table("clip-vit-b32")).output
    assert cli("import-votes", table("clip-vit-b32"), "--by", "program").exit_code == 0
    shutil.copy(table("vit"), rating.votes)
    assert sorted(rating.collect()["source"]) == ["imported model", "people"]
    assert rating.summary["left_out"] == {"perhaps a program's": 1}
    assert cli("import-votes", rating.votes / "vit.csv", "--by", "people").exit_code == 0
    assert sorted(rating.collect()["source"]) == ["imported model", "people", "people"]
