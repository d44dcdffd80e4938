package dev.converge.database;

import dev.converge.record.Key;
import dev.converge.table.Change;

/**
 * A change whose values all suit their table.
 *
 * @param canonical the change with its row as it will be stored
 */
record Admitted(Change original, Change canonical, String table, Key key) {}
