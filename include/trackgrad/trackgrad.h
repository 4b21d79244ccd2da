/* trackgrad: decentralized machine learning by gradient tracking. This header is the whole API. */
#ifndef TRACKGRAD_TRACKGRAD_H
#define TRACKGRAD_TRACKGRAD_H

#include "trackgrad/bounds.h"
#include "trackgrad/compare.h"
#include "trackgrad/data.h"
#include "trackgrad/evaluation.h"
#include "trackgrad/group.h"
#include "trackgrad/inference.h"
#include "trackgrad/method.h"
#include "trackgrad/model.h"
#include "trackgrad/network.h"
#include "trackgrad/network_report.h"
#include "trackgrad/node.h"
#include "trackgrad/options.h"
#include "trackgrad/reproduce.h"
#include "trackgrad/split.h"
#include "trackgrad/status.h"
#include "trackgrad/study.h"
#include "trackgrad/train.h"

#endif
