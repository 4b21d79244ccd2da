"""The C API, declared for ctypes. A test holds these declarations against the headers."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_void_p,
    py_object,
)
from typing import Any

OK, SYSTEM, INVALID, NO_MEMORY, CALLBACK = range(5)
TOPIC_DATA, TOPIC_MODEL, TOPIC_NETWORK, TOPIC_METHOD, TOPIC_RUN, TOPIC_CHECKPOINT = (
    1 << bit for bit in range(6)
)
PREDICT_VALUES, PREDICT_SCORES, PREDICT_PROBABILITIES = range(3)
F64, F32 = range(2)
RUNNING = 0

# Takes a context and one word. A comparison passes a third argument, which C lets a callee ignore.
Callback = CFUNCTYPE(c_int, py_object, c_size_t)


class Error(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 1024))


class OptionInfo(Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "argument", "fallback", "help")),
        ("topic", c_int),
    )


class Column(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("numbers", c_void_p),
        ("texts", POINTER(c_char_p)),
        ("codes", c_void_p),
        ("text_count", c_size_t),
        ("ordered", c_bool),
    )


class Arrays(Structure):
    _fields_ = (
        ("rows", c_size_t),
        ("columns", c_size_t),
        ("precision", c_int),
        ("values", c_void_p),
        ("first", c_void_p),
        ("column", c_void_p),
        ("frame", POINTER(Column)),
        ("labels", Column),
        ("name", c_char_p),
        *((name, c_void_p) for name in ("weights", "exposures", "times")),
    )


class Request(Structure):
    _fields_ = (
        ("count", c_size_t),
        ("nodes", POINTER(c_int32)),
        ("iteration", c_int64),
        ("sample", c_int32),
        ("exact", c_bool),
        ("measuring", c_bool),
        ("x", c_void_p),
        ("gradient", c_void_p),
        ("losses", POINTER(c_double)),
        ("run", c_void_p),
        ("seed", c_int64),
        ("scores", POINTER(c_double)),
        ("lent", POINTER(c_void_p)),
    )


class Oracle(Structure):
    _fields_ = (
        ("dimension", c_size_t),
        ("start", c_void_p),
        ("start_per_node", c_bool),
        ("noisy", c_bool),
        ("unmeasured", c_bool),
        ("gradient", Callback),
        ("context", py_object),
        ("test", Callback),
        ("end", Callback),
    )


class Problem(Structure):
    _fields_ = tuple((name, c_void_p) for name in ("data", "test", "network", "group", "oracle"))


class NodeSpec(Structure):
    _fields_ = (
        ("node", c_int32),
        ("dimension", c_size_t),
        *((name, c_double) for name in ("L", "L_max", "mu", "epoch")),
    )


class NodeLink(Structure):
    _fields_ = (
        ("neighbour", c_int32),
        ("hears", c_bool),
        ("tells", c_bool),
        ("pull", c_double),
        ("push", c_double),
    )


class PublicKey(Structure):
    _fields_ = (("text", c_char * 80),)


class Site(Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "key", "listen", "path")),
        ("rows", POINTER(Arrays)),
        ("test", POINTER(Arrays)),
        ("command", c_char_p),
        ("tell", Callback),
        ("context", py_object),
    )


class Constants(Structure):
    _fields_ = tuple(
        (name, c_double) for name in ("L", "mu", "sigma", "zeta", "R0", "F0", "epsilon")
    )


ptr, text, size = c_void_p, c_char_p, c_size_t

# The functions that return a status, by their arguments before the closing tgr_error.
FALLIBLE: dict[str, tuple[Any, ...]] = {
    "bounds": (ptr, ptr, ptr, ptr),
    "comparison_add": (ptr, text, text, text),
    "comparison_add_network": (ptr, ptr, text),
    "comparison_new": (ptr, ptr, size, ptr),
    "comparison_run": (ptr, Callback, py_object),
    "comparison_save": (ptr, text, text),
    "comparison_summary": (ptr, ptr),
    "data_describe": (ptr, ptr),
    "data_from_arrays": (ptr, size, ptr, ptr, ptr),
    "data_from_arrays_like": (ptr, ptr, ptr, c_bool, ptr, ptr),
    "data_read": (ptr, size, ptr, ptr, ptr),
    "data_read_test": (text, ptr, ptr, ptr, ptr),
    "evaluation_to_json": (ptr, ptr),
    "group_agree": (ptr, c_int),
    "group_from_handle": (c_int, ptr, ptr),
    "join": (ptr, ptr, ptr, ptr),
    "dry_run": (ptr, ptr, ptr, ptr),
    "joint_fit_summary": (ptr, ptr),
    "joint_fit_take_model": (ptr, ptr),
    "key_new": (text, ptr),
    "key_show": (text, ptr),
    "method_describe": (text, ptr),
    "method_list": (ptr,),
    "model_describe": (ptr, ptr),
    "model_evaluate": (ptr, ptr, size, ptr, ptr, ptr),
    "model_from_json": (text, ptr),
    "model_load": (text, ptr),
    "model_predict": (ptr, ptr, c_int, ptr, ptr),
    "model_read_data": (ptr, text, ptr, ptr),
    "model_save": (ptr, text),
    "model_to_json": (ptr, ptr),
    "network_analyse": (ptr, ptr, ptr),
    "network_eigenvalues": (ptr, ptr, ptr),
    "network_from_dense": (c_int32, ptr, ptr),
    "network_from_edges": (c_int32, size, ptr, c_bool, ptr, ptr),
    "network_from_sequence": (size, ptr, ptr),
    "network_from_sparse": (c_int32, size, ptr, ptr, ptr, ptr),
    "network_open": (text, ptr, ptr),
    "network_save": (ptr, ptr, text, text),
    "network_weights": (ptr, ptr, size, ptr, ptr, ptr, ptr),
    "node_compress": (ptr, c_int64, c_int32, ptr, ptr),
    "node_describe": (ptr, ptr),
    "node_new": (ptr, ptr, ptr, ptr),
    "options_new": (ptr,),
    "options_set": (ptr, text, text),
    "run_advance": (ptr, c_int64, c_double),
    "run_mean": (ptr, ptr),
    "run_measure": (ptr, ptr),
    "run_model": (ptr, ptr),
    "run_new": (ptr, ptr, ptr),
    "run_nodes": (ptr, ptr),
    "run_save": (ptr, text, text),
    "run_summary": (ptr, ptr),
    "split_labels": (ptr, size, size, c_int32, ptr, ptr),
    "study_parse": (text, ptr),
    "study_read": (text, ptr),
}

# The others, by their result and then their arguments.
PLAIN: dict[str, tuple[Any, ...]] = {
    "comparison_can_vary": (c_bool, text),
    "comparison_free": (None, ptr),
    "comparison_history": (POINTER(c_double), ptr, size, ptr),
    "data_encoding": (ptr, ptr),
    "data_free": (None, ptr),
    "data_rows": (size, ptr),
    "default_generator": (text, size),
    "evaluation_free": (None, ptr),
    "group_abort_if_broken": (None, ptr, c_int),
    "group_broken": (c_bool, ptr),
    "group_free": (None, ptr),
    "joint_fit_free": (None, ptr),
    "joint_fit_history": (POINTER(c_double), ptr, ptr),
    "metric_name": (text, c_int),
    "model_dimension": (size, ptr),
    "model_encoding": (ptr, ptr),
    "model_free": (None, ptr),
    "model_parameters": (None, ptr, ptr),
    "model_width": (size, ptr, c_int),
    "network_edge_count": (c_int64, ptr),
    "network_edges": (None, ptr, size, ptr),
    "network_free": (None, ptr),
    "network_name": (text, ptr),
    "network_node_name": (text, ptr, c_int32),
    "network_nodes": (c_int32, ptr),
    "node_coefficients": (None, ptr, c_int32, c_int64, c_double, ptr),
    "node_free": (None, ptr),
    "node_links": (size, ptr, c_int64, ptr, ptr),
    "node_noise": (None, ptr, c_int64, c_int32, ptr),
    "node_program": (c_int32, ptr, c_int64, c_double),
    "option_at": (POINTER(OptionInfo), size),
    "options_free": (None, ptr),
    "options_get": (text, ptr, text),
    "run_dimension": (size, ptr),
    "run_free": (None, ptr),
    "run_history": (POINTER(c_double), ptr, ptr),
    "run_interrupt": (None, ptr),
    "run_iteration": (c_int64, ptr),
    "run_node_count": (size, ptr),
    "run_outcome": (c_int, ptr),
    "study_free": (None, ptr),
    "text_free": (None, ptr),
    "version": (text,),
}
