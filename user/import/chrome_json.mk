# SPDX-License-Identifier: BSD-3-Clause
CORE_LIBS += $(shell $(PKG_CONFIG) --libs yajl)
