"""Directories whose photographs are on people's own pages."""

import json

import pytest

from tests.crawl.web import card, cards, ids, label, page, redirect

PEOPLE = range(1, 6)

LISTS = {
    "names": '<li><a href="/people/p{n}/">{name}</a></li>',
    "table with other links": '<tr><td><a href="/people/p{n}/">{name}</a></td>'
    '<td><a href="/fields/{n}/">Ccc D{letter}</a></td><td><a href="mailto:a@b.edu">Mail</a></td>',
    "a cell for each name": '<tr><td><a href="/people/p{n}/">B{letter}</a></td><td>Aaa</td></tr>',
    "view profile": '<div><h3>{name}</h3><a href="/people/p{n}/">View profile</a></div>',
    "name and home page": '<div><h3><a href="/people/p{n}/">{name}</a></h3>'
    '<a href="/~p{n}/">Home page</a></div>',
    "no names at all": '<li><a href="/people/p{n}/">entry {n}</a></li>',
    "clickable rows": "<tr onclick=\"location.href='/people/p{n}/'\"><td>{name}</td></tr>",
    "placeholders": '<li><img src="/img/903.png"><a href="/people/p{n}/">{name}</a></li>',
    "thumbnails": '<li><a href="/people/p{n}/"><img src="/img/{n}-60.png">{name}</a></li>',
}

PROFILES = {
    "plain": ('<img src="/img/{n}.png">', ""),
    "after a picture on every page": ('<img src="/img/910.png"><img src="/img/{n}.png">', ""),
    "after a figure": ('<img src="/img/80{n}.png"><img src="/img/{n}.png" alt="{name}">', ""),
    "after a colleague": (
        '<a href="/people/p7{n}/"><img src="/img/7{n}.png"></a><img src="/img/{n}.png">',
        "",
    ),
    "in a side column": ('<aside class="profile"><img src="/img/{n}.png"></aside>', ""),
    "og:image": ("", '<meta property="og:image" content="/img/{n}.png">'),
    "one og:image for the site": (
        '<img src="/img/{n}.png">',
        '<meta property="og:image" content="/img/910.png">',
    ),
    "JSON-LD": ('<img src="/img/80{n}.png">', '<script type="application/ld+json">{ld}</script>'),
}


def add_profiles(web, numbers, body='<img src="/img/{n}.png">', head=""):
    for n in numbers:
        graph = [
            {"@type": "Person", "image": {"@id": "#photo"}},
            {"@id": "#photo", "@type": "ImageObject", "contentUrl": f"/img/{n}.png"},
        ]
        values = {"n": n, "name": label(n), "ld": json.dumps({"@graph": graph})}
        web[f"/people/p{n}/"] = page(body.format(**values), head.format(**values), label(n))


def roll(entry, numbers=PEOPLE):
    rows = "".join(entry.format(n=n, name=label(n), letter=chr(97 + n)) for n in numbers)
    return page(f"<table>{rows}</table>" if entry.startswith("<tr") else f"<ul>{rows}</ul>")


@pytest.mark.parametrize("entry", LISTS.values(), ids=LISTS)
def test_ways_to_link_to_a_profile(web, crawl, entry):
    web["/people/"] = roll(entry)
    add_profiles(web, PEOPLE)
    found = crawl()
    assert found.ids == ids(PEOPLE)
    assert (found.summary["people"], found.summary["pages"]) == (5, 6)
    assert set(found.private.page) == {f"{web.origin}/people/p{n}/" for n in PEOPLE}
    assert len(web.paths) == len(set(web.paths))


@pytest.mark.parametrize(("body", "head"), PROFILES.values(), ids=PROFILES)
def test_ways_to_show_the_portrait(web, crawl, body, head):
    web["/people/"] = roll(LISTS["names"])
    add_profiles(web, PEOPLE, body, head)
    assert crawl().ids == ids(PEOPLE)


def test_a_profile_is_opened_only_where_the_list_falls_short(web, crawl):
    web["/people/"] = page(
        f"<div>{card(1, link=True)}{card(2, '', link=True)}</div>"
        f"<div>{card(3, link=True)}{card(4, link=True)}{card(5, '<img src=/gone.png>', True)}</div>"
    )
    add_profiles(web, [2, 5])
    assert crawl().ids == ids(PEOPLE)
    opened = {path for path in web.paths if path.startswith("/people/p")}
    assert opened == {"/people/p2/", "/people/p5/"}


def test_an_unusual_name_loses_no_one(web, crawl):
    odd = '<li><a href="/people/p6/">lowercase</a></li></ul>'
    web["/people/"] = roll(LISTS["names"]).replace("</ul>", odd)
    add_profiles(web, range(1, 7))
    assert crawl().ids == ids(range(1, 7))


def test_one_who_has_no_portrait_gets_nobody_elses(web, crawl):
    web["/people/"] = roll(LISTS["names"])
    add_profiles(web, [1, 2], head='<meta property="og:image" content="/img/901.png">')
    add_profiles(web, [3], "", '<meta property="og:image" content="/img/901.png">')
    add_profiles(web, [4], '<img class="headshot" src="/no-photo.png"><img src="/img/804.png">')
    web["/people/p5/"] = redirect("/login/")
    found = crawl()
    assert found.ids == ids([1, 2])
    assert found.summary["dropped"] == {"placeholder": 2, "redirected out of the directory": 1}
    assert "/login/" not in web.paths


def test_a_profiles_students_are_not_followed(web, crawl):
    web["/people/"] = roll(LISTS["no names at all"])
    add_profiles(web, PEOPLE, '<img src="/img/{n}.png">' + cards([20, 21, 22], link=True))
    assert crawl().ids == ids(PEOPLE)
