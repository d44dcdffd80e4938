/** What a vendor supplies, and the standard parts that it may use. */
@NullMarked
package dev.converge.database.dialect;

import org.jspecify.annotations.NullMarked;
