/** SAP HANA, written by arrays of bound rows. */
@NullMarked
package dev.converge.database.hana;

import org.jspecify.annotations.NullMarked;
