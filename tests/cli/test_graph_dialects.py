"""Graph files as networkx, pandas, NumPy and people write them: read rightly, or refused."""

import random
import re
import unicodedata

import networkx as nx
import numpy as np
import pytest


def facts_of(graph):
    """The counts, and p under Metropolis weights."""
    adjacency = nx.to_numpy_array(graph, weight=None)
    degree = adjacency.sum(1)
    W = adjacency / (1 + np.maximum.outer(degree, degree))
    values = np.linalg.eigvalsh(W + np.diag(1 - W.sum(1)))
    p = 1 - max(abs(values[0]), values[-2]) ** 2
    return len(graph), graph.number_of_edges(), pytest.approx(p, abs=1e-9)


def read(trackgrad, text, *options):
    (trackgrad.folder / "g.txt").write_text(text)
    found = trackgrad.json("network", "g.txt", *options)
    return found["nodes"], found["edges"], found["p"]


def refusal(trackgrad, text):
    (trackgrad.folder / "g.txt").write_text(text)
    return trackgrad.refusal("network", "g.txt")


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def text_of(generated):
    return "\n".join(generated) + "\n"


def weighted(graph, draw):
    return [(a, b, draw()) for a, b in graph.edges]


def random_graph(seed):
    draw = random.Random(seed)
    nodes = draw.randrange(5, 14)
    if seed % 3 == 0:
        return nx.random_labeled_tree(nodes, seed=seed)
    return nx.connected_watts_strogatz_graph(nodes, 2 * (seed % 3), 0.3, seed=seed)


NAMES = {
    "numbers": lambda k: k,
    "words": lambda k: f"site{k}",
    "tuples": lambda k: (k // 3, k % 3),
    "spaces": lambda k: f"{['North', 'Old', 'St Mary'][k % 3]} Ward{k // 3}",
    "marks": lambda k: f"R&amp;D{k}" if k % 4 == 0 else f"Ward #{k}",
}

# Each writer, the kinds of name that it keeps apart, and the option that its file may need.
WRITERS = {
    "edgelist": (lambda g: text_of(nx.generate_edgelist(g)), "numbers words tuples", None),
    "tabs": (lambda g: text_of(nx.generate_edgelist(g, "\t")), " ".join(NAMES), None),
    "commas": (lambda g: text_of(nx.generate_edgelist(g, ",", False)), " ".join(NAMES), None),
    "pandas": (lambda g: nx.to_pandas_edgelist(g).to_csv(), " ".join(NAMES), None),
    "pandas-spaces": (
        lambda g: nx.to_pandas_edgelist(g).to_csv(sep=" "),
        "numbers words tuples spaces",
        None,
    ),
    "matrix": (lambda g: nx.to_pandas_adjacency(g).to_csv(sep=";"), "numbers words spaces", None),
    "decimal-commas": (
        lambda g: lines(weighted(g, lambda: "0,5"), ";"),
        "numbers words spaces",
        None,
    ),
    "whole-weights": (
        lambda g: lines(weighted(g, lambda: random.randrange(1, 9))),
        "numbers words",
        "edges",
    ),
    "adjlist": (lambda g: text_of(nx.generate_adjlist(g)), "numbers words tuples", "neighbours"),
    "lists": (lambda g: lines([a, *g[a]] for a in g), "numbers words tuples", "neighbours"),
    "lists-csv": (lambda g: lines(([a, *g[a]] for a in g), ","), "numbers spaces", "neighbours"),
    "colons": (
        lambda g: lines([f"{a}:", ", ".join(map(str, g[a]))] for a in g),
        "numbers words",
        "neighbours",
    ),
    "columns": (lambda g: lines(zip(*g.edges)), "numbers words", "columns"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_is_read_rightly_or_refused_with_its_option(trackgrad, writer):
    write, kinds, option = WRITERS[writer]
    random.seed(1)
    for seed in range(9):
        for kind in kinds.split():
            graph = nx.relabel_nodes(random_graph(seed), NAMES[kind])
            text = write(graph)
            (trackgrad.folder / "g.txt").write_text(text)
            result = trackgrad("network", "g.txt", status=None)
            options = ["--network-format", option] if result.returncode else []
            if options:
                assert re.search(rf"line \d+: .*--network-format {option}", result.stderr), text
            assert read(trackgrad, text, *options) == facts_of(graph), text


@pytest.mark.parametrize("graph", [nx.petersen_graph(), nx.circulant_graph(9, [1, 2])])
def test_complete_lists_of_neighbours_need_no_option(trackgrad, graph):
    for text in (text_of(nx.generate_adjlist(graph)), lines([a, *graph[a]] for a in graph)):
        assert read(trackgrad, text) == facts_of(graph)


@pytest.mark.parametrize("data", [True, False])
@pytest.mark.parametrize("name", [NAMES["spaces"], "Site {}".format, "Ward{0} Town{0}".format])
def test_names_with_spaces_between_spaces_are_refused(trackgrad, name, data):
    for seed in range(6):
        graph = nx.relabel_nodes(random_graph(seed), name)
        text = text_of(nx.generate_edgelist(graph, data=data))
        for header in ("", "source target\n"):
            assert re.search(
                r"g.txt, line \d+: .*--network-format", refusal(trackgrad, header + text)
            )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1\n1,2\n2;3\n3,0\n", "line 3: .* comma .*--network-separator"),
        ("0 1\n1,2\n2,3\n3,0\n", "line 1: .* comma .*--network-separator"),
        ("a;b\nb,c\nc,d\nd,a\n", "line 1: .* comma .*--network-separator"),
        ("a b\nb c\nc, d\nd a\n", "line 3: .* space .*--network-separator"),
        ("0,1\n1,2\n2;3,5\n3,0\n", "line 3: .*--network-separator"),
        ("R&amp;D,lab\nR&amp;D,ward\n", "line 1: .*--network-separator comma"),
        ("0\t1\t5\n1\t\t7\n2\t0\t4\n1\t3\t4\n", "line 1: .*--network-format"),
        ("0\t1\t.5\n1\t\t.7\n2\t0\t.4\n", "line 2: .*--network-format"),
        ("from,to\nOslo,Rome\nParis, Texas,Oslo\n", "line 3: .*quotes"),
        ('node,links\n0,"1,2"\n1,"0,2"\n2,"0,1"\n', "line 2: .*--network-format"),
        ("e1,a,b\ne2,b,c\ne3,c,a\n", "line 1: .*source and target"),
        ("edge_id,a,b\n1,0,1\n2,0,2\n3,1,3\n4,3,2\n", "line 1: .*number the edges"),
        ("ID site1 site2\n0 0 1\n1 0 2\n2 0 3\n", "line 1: .*source and target"),
        (",0,1,2,3\n0,0,1,2,3\n1,1,2,3,0\n", "line 1: .*senders"),
        ("here,there\nOslo,Rome\nRome,Bern\n", "line 1: this may be a header"),
        ("0 1\n1 2\n2 0\nExported today\n", "line 4: .*footer"),
        ("bob,#ai\n#ai,#ml\n", "line 1: .*comment"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 1\n", "line 1: .*--network-format matrix"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 1\n1 0 1 nan\n", "line 1: .*--network-format matrix"),
        (".5 .5 0\n.5 0 .5\n", "line 1: .*--network-format matrix"),
        ("2 -1 -1\n-1 2 -1\n-1 -1 2\n", "line 1: .*--network-format matrix"),
        (",a,b,c\nb,1,0,1\na,0,1,0\nc,0,1,0\n", "line 2: .*order"),
        (",a,b,c\na,0,1,0\nb,1,0,x\nc,0,1,0\n", "line 3: 'x' is not a number"),
        ("0,1\nabout 1,2\n2,0\n", "line 2: .*'about 1'"),
        ("0 2\n1 {}\n2 {}\n1 1\n2 {}\n2 0\n", "line 2: an edge needs two nodes"),
        ("0 1 2\n1 3 4\n2 5 6\n", "line 1: .*--network-format neighbours"),
        ("from,0,1,2,3,4\nto,1,2,3,4,0\n", "line 1: .*--network-format columns"),
        ("0 1 2\n1 2 3\n", "line 1: .*--network-format columns"),
        ("Oslo,OSLO\nOslo,Rome\n", "line 1: .*--exact-node-case"),
    ],
)
def test_a_doubtful_file_is_refused_with_line_and_remedy(trackgrad, text, expected):
    assert re.search(expected, refusal(trackgrad, text))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target\nR&amp;D,lab\nR&amp;D,ward\n", []),
        ("R&amp;D,lab\nR&amp;D,ward\n", ["--network-separator", "comma"]),
        ("Paris, TX;Rome, GA\nRome, GA;Bern, KS\n", []),
        ("Lee,A\tKim,B\nKim,B\tRoy,C\n", []),
        ("a|b c\nc d;e\n", []),
        ('from,to,note\na,b,"two\nlines, here"\nb,c,\n', []),
        ("site_a,site_b\nOslo,Rome\nRome,Bern\n", []),
        ("source,target\nsource,a\na,sink\n", []),
        ("from,to\n0,1\nfrom,to\n1,2\n", []),
        ('"from" "to"\n"1" "New York" "Rome"\n"2" "Rome" "Bern"\n', []),
        ('"V1" "V2"\n"1" 5 6\n"2" 6 7\n', []),
        ("3\nSite 1,Site 2\nSite 2,Site 3\n", []),
        ("Oslo Rome fibre\nRome Bern copper\n", []),
        ("0,1,5\n1,2,\n1,0,5\n", []),
        ("0,1 # the first\n1,2 #second\n", []),
        ("{1-a} {2-b}\n{2-b} {3-c}\n", []),
        ("0 2 0\n2 0 3\n0 3 0\n", []),
        ("2 1\n1 0\n", ["--network-format", "edges"]),
        ("Oslo,OSLO\nOslo,Rome\n", ["--exact-node-case"]),
        ("from,0,1\nto,1,2\n", ["--network-format", "columns"]),
        ("a A\nA b\n", []),
    ],
)
def test_these_are_a_path_of_three_nodes(trackgrad, text, options):
    assert read(trackgrad, text, *options) == facts_of(nx.path_graph(3))


def test_case_and_the_form_of_an_accent_make_no_new_node(trackgrad):
    loose = unicodedata.normalize("NFD", "Genève")
    ring = f"Genève,Köln\nKÖLN,Bern\nBern,Lyon\nLyon,{loose}\n"
    assert read(trackgrad, ring) == facts_of(nx.cycle_graph(4))
    assert "'KÖLN' was read as the node 'Köln'" in trackgrad("network", "g.txt").stderr
    assert read(trackgrad, ring, "--exact-node-case") == facts_of(nx.path_graph(5))

    (trackgrad.folder / "h.txt").write_text(f"{loose},lyon\n")
    assert trackgrad.json("network", "sequence:g.txt,h.txt")["nodes"] == 4
    declared = f"""<graphml><graph><node id="Genève"/><node id="GENÈVE"/>
        <edge source="{loose}" target="GENÈVE"/></graph></graphml>"""
    assert read(trackgrad, declared) == facts_of(nx.path_graph(2))


def test_a_long_row_of_senders_is_read(trackgrad):
    text = lines([range(12000), range(1, 12001)])
    assert "--network-format columns" in refusal(trackgrad, text)
    assert read(trackgrad, text, "--network-format", "columns")[:2] == (12001, 12000)


@pytest.mark.parametrize("header", ["node_id,peer_id,weight", "row,col,data"])
def test_nodes_that_count_upwards_are_no_edge_numbers(trackgrad, header):
    ring = nx.cycle_graph(6)
    text = header + "\n" + lines(((k, (k + 1) % 6, 0.5) for k in ring), ",")
    assert read(trackgrad, text) == facts_of(ring)
