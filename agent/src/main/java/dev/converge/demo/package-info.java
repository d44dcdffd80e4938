/** Generated incidents and staged damage, to show the whole loop. */
@NullMarked
package dev.converge.demo;

import org.jspecify.annotations.NullMarked;
