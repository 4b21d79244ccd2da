/* Graph files and mixing matrices, as people save them and as they go wrong. */
#include "network_check.h"

#include "base/memory.h"
#include "io/npy.h"

/* A file's graph as text, such as "a b c: 0-1 1-2". Valid until the next call. */
static const char *read_as_text(const char *content, const char *words) {
    static char text[512];
    tgr_network *network = network_of(scratch_file("graph", content), words);
    FILE *out = fmemopen(text, sizeof text, "w");
    for (int32_t i = 0; i < tgr_network_nodes(network); i++) {
        const char *name = tgr_network_node_name(network, i);
        fprintf(out, "%s%s", i ? " " : "", name ? name : ".");
    }
    fputc(':', out);
    int32_t ends[40] = {0};
    tgr_network_edges(network, 20, ends);
    for (int64_t e = 0; e < tgr_network_edge_count(network); e++)
        fprintf(out, " %d%c%d", ends[2 * e], tgr_network_directed(network) ? '>' : '-',
                ends[2 * e + 1]);
    fclose(out);
    tgr_network_free(network);
    return text;
}

static void assert_all_read_as(const char *const *files, size_t count, const char *expected) {
    for (size_t k = 0; k < count; k++)
        if (strcmp(read_as_text(files[k], ""), expected) != 0)
            fail_msg("%s\nwas read as %s", files[k], read_as_text(files[k], ""));
}

static void dialects_give_the_same_graph(void **state) {
    (void)state;
    const char *files[] = {
        "0 1\n1 2\n1 3\n",
        "3 1\n2 1\n1 0\n0 1\n2 2\n1 2",
        "\uFEFF0,1\r\n1,2\r\n\r\n1,3\r\n,\r\n",
        "0\t1\r1 \t2\r 1   3\r",
        "0, 1\n1, 2\n1 , 3\n",
        "sep=;\n0;1;0,5\n1;2;1,5\n1;3;2\n",
        "0 1 0,5\n1 2 1,5\n1 3 2,5\n",
        "0|1\n1|2\n1|3\n",
        "\"0\",\"1\"\n\"1\",\"2\"\n\"1\",\"3\"\n",
        "# a comment, with a comma\n% another\n0 1 # and one here\n1 2\n1 3\n",
        "0 1 {}\n1 2 {'a': 1, 'b': 2}\n1 3 {}\n",
        "0 1 5\n1 2 7\n1 3 9\n",
        "0 1 5 1999\n1 2 7 2000\n1 3 9 2001\n0 1 2 2002\n",
        "0.0e+00 1.0e+00\n1E+00 2.0e+00\n1 3.0\n",
        "0 -- 1\n1 -- 2\n1 -> 3\n",
        "4\n0 1\n1 2\n1 3\n",
        "3\n0 1\n1 2\n1 3\n",
        "4\n3\n0 1\n1 2\n1 3\n",
        "4 3\n0 1\n1 2\n1 3\n",
        "4 4 3\n0 1\n1 2\n1 3\n",
        "Source,Target\n0,1\n1,2\n1,3\n",
        "left right cost\n0 1 1\n1 2 1\n1 3 1\n",
        "Our network, 2024\n\nfrom_id,to_id\n0,1\n1,2\n1,3\n",
        "2024 backbone links\nleft,right\n0,1\n1,2\n1,3\n",
        "Backbone\n0 1\n1 2\n1 3\n",
        ",source,target\n0,0,1\n1,1,2\n2,1,3\n",
        ",0,1\n0,0,1\n1,1,2\n2,1,3\n",
        "\tsource\ttarget\n0\t0\t1\n1\t1\t2\n2\t1\t3\n",
        "\t0\t1\n\t1\t2\n\t1\t3\n",
        "0\t\t1\n1\t2\t\n1\t3\n",
        "(0, 1),\n(1, 2),\n(1, 3)\n",
        ",a,b,c,d\na,0,1,0,0\nb,1,0,1,1\nc,0,1,0,0\nd,0,1,0,0\n",
        "weight,Target,Source\n9,0,1\n9,1,2\n9,1,3\n",
        "0 1 0 0\n1 0 1 1\n0 1 0 0\n0 1 0 0\n",
        "0 7 0 0\n7 0 2 3\n0 2 0 0\n0 3 0 0\n",
        ("graph[node[id 3]node[id 1]node[id 0]node[id 2]\n"
         "edge[source 0 target 1]edge[target 1 source 2]edge[source 1 target 3]]"),
    };
    assert_all_read_as(files, TGR_LENGTH(files), ". . . .: 0-1 1-2 1-3");

    const char *named[] = {
        "Oslo Rome\nRome Bern\n",
        "from,to\nOslo,Rome\nRome,Bern\n",
        "node1\tnode2\nOslo\tRome\nRome\tBern\n",
        "Cities\nOslo;Rome\nRome;Bern\n",
        "here,there,km\nOslo,Rome,2000\nRome,Bern,700\n",
        "Oslo Rome 2,5\nRome Bern 0,7\n",
        "3\nOslo Rome\nRome Bern\n",
        "3 2\nOslo Rome\nRome Bern\n",
        "Links between our sites\nOslo Rome\nRome Bern\n",
        "Oslo\tRome\t2,5\nRome\tBern\t0,7\n",
    };
    assert_all_read_as(named, TGR_LENGTH(named), "Bern Oslo Rome: 0-2 1-2");
}

static void ids_are_names(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"10 9\n9 -5\n1099511627776 10\n", "-5 9 10 1099511627776: 0-1 1-2 2-3"},
        {"node1 node2\nnode2 node10\n", "node1 node2 node10: 0-1 1-2"},
        {"u v\nv w\n", "u v w: 0-1 1-2"},
        {"a b\nc d\n", "a b c d: 0-1 2-3"},
        {"hub 1\n1 2\n", "1 2 hub: 0-1 0-2"},
        {"hub gate\ngate 1\n1 2\n", "1 2 gate hub: 0-1 0-2 2-3"},
        {"New York,\"Rome, \"\"GA\"\"\"\n", "New York Rome, \"GA\": 0-1"},
        {"10.0.0.10 10.0.0.9\n", "10.0.0.9 10.0.0.10: 0-1"},
        {"<b> =1+1\n", "<b> =1+1: 0-1"},
        {"5\n0 1\n", ". . . . .: 0-1"},
        {"3\n1 2\n", "1 2 3: 0-1"},
        {"0 1\n7 7\n", "0 1 7: 0-1"},
        {"1\n", ".:"},
        {"%%MatrixMarket matrix coordinate pattern symmetric\n% c\n3 3 1\n3 1\n", "1 2 3: 0-2"},
        {"Creator \"x [\"\ngraph [ # c\n node [ id 7 label \"A b\" graphics [ id 1 ] ]\n"
         "node [ id 2 ] node [ id 9 ] edge [ source 7 target 2 ] ]",
         "2 A b 9: 0-1"},
        {"<?xml version='1.0'?><graphml><key id='k' for='node' attr.name='label'/><graph>"
         "<edge source='y' target='x'/><node id='z'><data key='k'>A&amp;B</data></node>"
         "<node id='x'><data key='q'><node id='no'/></data></node><node id='y'/></graph></graphml>",
         "A&B x y: 1-2"},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++)
        assert_string_equal(read_as_text(cases[k][0], ""), cases[k][1]);
}

static void files_are_directed_only_on_request(void **state) {
    (void)state;
    const char *files[] = {
        "0 1\n2 1\n",
        "0 1 0\n0 0 0\n0 1 0\n",
        "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] edge [ source 0 target 1 ]\n"
        "edge [ source 2 target 1 ] directed 1 ]",
        "<graphml><graph edgedefault='directed'><node id='0'/><node id='1'/><node id='2'/>"
        "<edge source='0' target='1'/><edge source='2' target='1'/></graph></graphml>",
    };
    for (size_t k = 0; k < TGR_LENGTH(files); k++) {
        assert_string_equal(read_as_text(files[k], "directed"), ". . .: 0>1 2>1");
        assert_string_equal(read_as_text(files[k], ""), ". . .: 0-1 1-2");
        json_t *analysis = analysis_of(scratch_file("graph", files[k]), "");
        assert_int_equal(mentions(json_object_get(analysis, "notes"), "--directed"), k >= 2);
        json_decref(analysis);
    }
    assert_string_equal(
        read_as_text("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]",
                     "directed"),
        ". .: 0-1");
}

static void bad_graphs_are_refused_with_their_line(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"", "no nodes"},
        {"# nothing\n", "no nodes"},
        {"source,target\n", "no nodes"},
        {"0 1\n1 2\n2\n", "line 3: an edge needs two nodes"},
        {"0,1\n1,2\n,3\n", "line 3: an edge needs two nodes"},
        {"0,1\n1,2\n2,NaN\n", "line 3: an edge needs two nodes, but one is 'NaN'"},
        {"0,1\n1,2\n#REF!,2\n", "line 3: an edge needs two nodes"},
        {"1\n2\n3\n", "an edge needs two nodes"},
        {"fromPersonId,toPersonId\n", "no nodes"},
        {"0 1 2 3\n1 0 2\n2 0 1 3 4\n", "one edge a line"},
        {"2\n0 1\n1 2\n2 3\n", "line 1: the count 2 fits neither"},
        {"9999999\n0 1\n", "limit"},
        {"a b\nb Z\xFCrich\n", "line 2: this is not UTF-8 text. Name the file's encoding"},
        {"0: 1 2\n1: 0 2\n2: 0 1\n", "one edge a line"},
        {"0: 1, 2\n1: 0, 2\n2: 0, 1\n", "one edge a line"},
        {"*Vertices 2\n1 \"a\"\n", "Pajek"},
        {"digraph G {\na -> b\n}\n", "Graphviz"},
        {"c hi\np edge 2 1\ne 1 2\n", "DIMACS"},
        {"{\"nodes\": []}", "JSON"},
        {"graph [\nnode [ id 0 ]\nedge [ source 0 target 1 ]\n]", "line 3: an edge names '1'"},
        {"graph [\nnode [ id 0 ]\nnode [ id 0 ]\n]", "line 3: the node '0' is declared twice"},
        {"graph [\nnode [ id 0 ]\nnode [ id 1", "line 3: the file ends too early"},
        {"graph [ label \"x ]", "no closing quote"},
        {"<graphml>\n<graph><node id='a'/>\n", "bad XML"},
        {"<?xml version='1.0'?><gexf/>", "not GraphML"},
        {"<graphml><graph><hyperedge/></graph></graphml>", "hyperedge"},
        {"%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n", "1 of its 2 entries"},
        {"%%MatrixMarket matrix coordinate pattern general\n2 2 1\n0 1\n", "line 3: '0' is not"},
        {"%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "square"},
        {"%%MatrixMarket matrix coordinate real general\n1e12 1e12 1\n1 2 1\n", "limit"},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++)
        assert_untrainable(scratch_file("graph", cases[k][0]), "", cases[k][1]);
}

static const char *weights_option(const char *path) {
    static char words[600];
    snprintf(words, sizeof words, "weights=%s", path);
    return words;
}

static void assert_is_the_path_matrix(const char *path) {
    const char *graphs[] = {NULL, "path:3", "ring:3", "complete:3"};
    for (size_t k = 0; k < TGR_LENGTH(graphs); k++) {
        tgr_mixing *mixing = mixing_of(graphs[k], weights_option(path));
        assert_near(mixing->gap, 0.25, 1e-15); /* the eigenvalues are 1, ¾ and ¼ */
        assert_near(mixing->lambda_n, 0.25, 1e-15);
        tgr_mixing_free(mixing);
    }
}

static void matrices_read_in_every_format(void **state) {
    (void)state;
    const char *files[] = {
        "0.75 0.25 0\n0.25 0.5 0.25\n0 0.25 0.75\n",
        "3/4,1/4,0\r\n1/4,1/2,1/4\r\n0,1/4,3/4",
        "Weights\n;a;b;c\na;0,75;0,25;0\nb;0,25;0,5;0,25\nc;0;0,25;0,75\n",
        "0,75 0,25 0\n0,25 0,5 0,25\n0 0,25 0,75\n",
        "\t0\t1\t2\n0\t.75\t.25\t0\n1\t.25\t.5\t.25\n2\t0\t.25\t.75\n",
        "0,1,2\n.75,.25,0\n.25,.5,.25\n0,.25,.75\n",
        ",0,1,2\n0,.75,.25,0\n1,.25,.5,.25\n2,0,.25,.75\n",
        "[[0.75 0.25 0.  ]\n [0.25 0.5  0.25]\n [0.   0.25 0.75]]\n",
        "[[0.75, 0.25, 0],\n [0.25, 0.5, 0.25],\n [0, 0.25, 0.75]]\n",
        ("%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n"
         "1 1 .75\n2 1 .25\n2 2 .5\n3 2 .25\n3 3 .75\n"),
        "%%MatrixMarket matrix array real symmetric\n3 3\n.75\n.25\n0\n.5\n.25\n.75\n",
        "%%MatrixMarket matrix array real general\n3 3\n.75\n.25\n0\n.25\n.5\n.25\n0\n.25\n.75\n",
    };
    for (size_t k = 0; k < TGR_LENGTH(files); k++)
        assert_is_the_path_matrix(scratch_file("w", files[k]));
    const float values[] = {0.75F, 0.25F, 0, 0.25F, 0.5F, 0.25F, 0, 0.25F, 0.75F};
    const char *path = scratch_path("w.npy");
    FILE *file = fopen(path, "wb");
    tgr_npy_write_header(file, 3, 3, TGR_F32);
    fwrite(values, sizeof values, 1, file);
    fclose(file);
    assert_is_the_path_matrix(path);
}

static void bad_matrices_are_refused_with_their_row(void **state) {
    (void)state;
    const char *cases[][3] = {
        {".5 .5 0\n.25 .5 .25\n0 .5 .5\n", NULL, "not symmetric: row 1"},
        {".5 .5\n.5 .4\n", NULL, "row 2 sums to 0.9"},
        {"1.5 -.5\n-.5 1.5\n", NULL, "row 1 has -0.5"},
        {"0 1\n1 0\n", NULL, "self-weights are needed"},
        {"1 0\n0 1\n", NULL, "2 components"},
        {".5 .5\n.5 nan\n", NULL, "line 2: 'nan' is not a number"},
        {".5 .5\n.5\n", NULL, "line 2: the row has 1 cells"},
        {"n/a .5 .5\n.5 .5 0\n.5 0 .5\n", NULL, "line 1: 'n/a' is not a number"},
        {".5 .5\n", NULL, "not square"},
        {".5 .5\n.5 .5\n", "ring:3", "2 rows, but ring:3 has 3 nodes"},
        {".5 .25 .25\n.25 .5 .25\n.25 .25 .5\n", "path:3", "row 1 has a weight in column 3"},
        {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", NULL, "no weights"},
    };
    for (size_t k = 0; k < TGR_LENGTH(cases); k++)
        assert_untrainable(cases[k][1], weights_option(scratch_file("w", cases[k][0])),
                           cases[k][2]);
    tgr_network *network = NULL;
    assert_refused(tgr_network_from_dense(1, (double[]){NAN}, &network, &error), "finite");
    assert_refused(tgr_network_from_edges(2, 1, (int32_t[]){0, 2}, false, NULL, &network, &error),
                   "node 2");
}

static void rounded_entries_are_repaired(void **state) {
    (void)state;
    const char *path = scratch_file("w", ".333 .333 0 .333\n.333 .333 .333 0\n"
                                         "0 .333 .333 .333\n.333 0 .333 .333\n");
    json_t *analysis = analyse(network_of("ring:4", ""), weights_option(path));
    assert_true(mentions(json_object_get(analysis, "notes"), "repaired on the diagonal"));
    assert_near(number(analysis, "least_self_weight"), 0.334, 1e-15);
    json_decref(analysis);
}

static void written_weights_read_back(void **state) {
    (void)state;
    const char *cases[][2] = {{"geometric:30,0.4", "weights=best"},
                              {"ring:7", "weights=self:0"},
                              {"complete:4", "weights=lazy"},
                              {"ring:1", ""}};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        tgr_network *network = network_of(cases[k][0], "");
        tgr_options *options = options_from(cases[k][1]);
        const char *path = scratch_path("weights.mtx");
        assert_ok(tgr_network_write_weights(network, options, NULL, path, &error));
        tgr_mixing *before = mixing_of(cases[k][0], cases[k][1]);
        tgr_mixing *after = mixing_of(k % 2 ? NULL : cases[k][0], weights_option(path));
        assert_true(tgr_mixing_fingerprint(before) == tgr_mixing_fingerprint(after));
        tgr_mixing_free(before);
        tgr_mixing_free(after);
        tgr_options_free(options);
        tgr_network_free(network);
    }
}

static void real_graphs_give_their_known_values(void **state) {
    (void)state;
    json_t *expected = json_load_file(reference_path("data/expected.json"), 0, NULL), *known = NULL;
    const char *name = NULL, *keys[] = {"nodes", "edges", "components", "max_degree", "p", "c"};
    assert_true(json_object_size(json_object_get(expected, "graphs")) > 0);
    json_object_foreach(json_object_get(expected, "graphs"), name, known) {
        char path[256];
        snprintf(path, sizeof path, "data/%s", name);
        json_t *found = analysis_of(reference_path(path), "");
        for (size_t k = 0; k < TGR_LENGTH(keys); k++)
            assert_near(number(found, keys[k]), number(known, keys[k]),
                        1e-10 * number(known, keys[k]));
        json_decref(found);
    }
    json_decref(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dialects_give_the_same_graph),
        cmocka_unit_test(ids_are_names),
        cmocka_unit_test(files_are_directed_only_on_request),
        cmocka_unit_test(bad_graphs_are_refused_with_their_line),
        cmocka_unit_test(matrices_read_in_every_format),
        cmocka_unit_test(bad_matrices_are_refused_with_their_row),
        cmocka_unit_test(rounded_entries_are_repaired),
        cmocka_unit_test(written_weights_read_back),
        cmocka_unit_test(real_graphs_give_their_known_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
