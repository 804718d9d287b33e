import { applyDecorators, HttpCode } from '@nestjs/common';
import { ApiResponse, type SchemaObject } from '@nestjs/swagger';
import type { z } from 'zod';

/** Sets a route's status and describes its JSON. Bodies and queries are declared as `@Body({ schema })` and `@Query({ schema })`. */
export function Returns(schema: z.ZodType, status = 200): MethodDecorator {
  return applyDecorators(HttpCode(status), ApiResponse({ status, description: 'Success', standardSchema: schema }));
}

export function ReturnsNothing(): MethodDecorator {
  return applyDecorators(HttpCode(204), ApiResponse({ status: 204, description: 'Success' }));
}

/** Describes an answer that has no schema. The route still sets its own Content-Type. */
export function ReturnsMedia(mediaType: string): MethodDecorator {
  return applyDecorators(
    HttpCode(200),
    ApiResponse({ status: 200, description: 'Success', content: { [mediaType]: { schema: schemaOf(mediaType) } } }),
  );
}

function schemaOf(mediaType: string): SchemaObject {
  if (mediaType === 'application/json') return { type: 'object' };
  return mediaType.startsWith('text/') ? { type: 'string' } : { type: 'string', format: 'binary' };
}
